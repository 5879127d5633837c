// How a warp fetches one column of a band into shared memory.
#pragma once

#include "templates/cuda/batch.cuh"
#include "templates/cuda/warp.cuh"

namespace scanjit::kernel {

/// Room in shared memory for some rows of every line of a band.
struct Stage {
  char* bytes;
  int rows;

  /// A row has 32 slots.
  template <class C>
  [[nodiscard]] typename C::Stored* at(C /*column*/, int row) const {
    return reinterpret_cast<typename C::Stored*>(bytes + C::kOffset * rows * kLanes) + row * kLanes;
  }
};

/// Where neighbouring lines are neighbours in memory, and aligned, a lane moves 16 bytes of them.
/// Otherwise it moves one value, and neighbours that a column is broadcast over share a slot.
/// Either way, one instruction fetches as many rows as the lanes reach.
template <class C>
class Source {
 public:
  using T = typename C::Stored;

  /// Every lane calls this, with row 0 of its line. Those that are not `existing` repeat the last.
  void plan(const T* own, int64_t stride, uint32_t existing) {
    const int lane = lane_index();
    const T* leader = shuffle(own, lane & -kPieceLines);
    const bool joins = !C::kBits && own == leader + lane % kPieceLines &&
                       (reinterpret_cast<uint64_t>(leader) | stride * sizeof(T)) % 16 == 0;
    in_pieces_ = ballot(!joins && (existing >> (lane & -kPieceLines) & 1) != 0) == 0;
    int line = lane % (kLanes / kPieceLines) * kPieceLines;
    rows_ = kPieceLines;
    target_ = line;
    slot_ = lane;
    if (!in_pieces_) {
      const uint32_t distinct = ballot(shuffle(own, lane - 1) != own) | 1;
      rows_ = 1 << (op::countl_zero(op::popcount(distinct) - 1) - 27);
      target_ = lane & (kLanes / rows_ - 1);
      slot_ = int(op::popcount(distinct << (kLanes - 1 - lane))) - 1;
      line = nth_lane(distinct, target_);
    }
    origin_ = shuffle(own, line);
    first_row_ = (existing >> line & 1) != 0 ? lane * rows_ / kLanes : kNever;
  }

  /// Where this lane finds its own line's value.
  [[nodiscard]] int slot() const { return slot_; }

  /// Starts to fetch the stage's rows `from` up to `to`. `offset` gives where one is in its line,
  /// in elements. If that is `kRegular`, it grows by `step` for each row.
  template <bool kRegular, class Offset>
  void fetch(const Stage& stage, int from, int to, int64_t step, Offset offset) const {
    using Piece = Vector<T, kPieceLines>;
    if (in_pieces_) {
      copy_rows<Piece, kRegular, 4>(stage, from, to, kPieceLines, step, offset);
    } else {
      // Only values of 4 bytes or more can be copied without waiting for them.
      copy_rows<T, kRegular, (sizeof(T) < 4 ? 8 : 2)>(stage, from, to, rows_, step, offset);
    }
  }

 private:
  template <class Unit, bool kRegular, int kUnrolled, class Offset>
  void copy_rows(const Stage& stage, int from, int to, int every, int64_t step,
                 Offset offset) const {
    // A count that is known at the outset lets loads go ahead of stores.
    const int count = (to - from - first_row_ + every - 1) >> op::countr_zero(every);
    if (count <= 0) return;
    const T* source = origin_ + offset(from + first_row_);
#pragma unroll kUnrolled
    for (int i = 0; i < count; ++i, source += step * every) {
      const int row = from + first_row_ + i * every;
      if (!kRegular) source = origin_ + offset(row);
      // Or the compiler would multiply each address out.
      if constexpr (!C::kBits) forget_origin(source);
      copy_async<sizeof(Unit) == 16>(reinterpret_cast<Unit*>(stage.at(C{}, row) + target_),
                                     reinterpret_cast<const Unit*>(source));
    }
  }

  static constexpr int kPieceLines = 16 / sizeof(T);
  static constexpr int kNever = 1 << 30;

  const T* origin_;  // Row 0 of what this lane fetches,
  int target_;       // and the slot that it fetches that to.
  int first_row_;    // Among the `rows_` that the warp fetches at once.
  int rows_;
  int slot_;
  bool in_pieces_;
};

template <class Inputs>
struct Sources;
template <class... C>
struct Sources<List<C...>> : Source<C>... {};

}  // namespace scanjit::kernel
