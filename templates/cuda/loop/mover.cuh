// A warp moves its lanes' slices through shared memory together, so that loads and stores coalesce.
#pragma once

#include "templates/common/columns.hpp"
#include "templates/cuda/batch.cuh"
#include "templates/cuda/loop/slicer.cuh"
#include "templates/cuda/warp.cuh"

namespace scanjit::kernel {

/// A slice has room for `kRows` rows, which is a power of two. Its columns lie one after another in
/// `kSliceBytes`.
template <class Op, int kRows, int kSliceBytes>
class Mover {
 public:
  using PlacedSlice = typename Slicer<typename Op::Cursor>::PlacedSlice;

  explicit Mover(const Run<Op>& run) : run_(run) {}

  static PlacedSlice* slices() { return block_shared<PlacedSlice[kLanes]>(); }

  template <class C>
  static typename C::Stored* staged(C /*column*/, int slice, int at) {
    char* const bytes = dynamic_shared() + slice * kSliceBytes + C::kOffset * kRows;
    return reinterpret_cast<typename C::Stored*>(bytes) + (Op::kMirrored ? kRows - 1 - at : at);
  }

  /// The last row up to `row` that starts a block of `rows` in memory, which is a power of two.
  [[nodiscard]] int64_t align(int64_t row, int rows) const {
    const int lead = Op::kMirrored ? run_.problem.lead : 0;
    return ((row + lead) & -rows) - lead;
  }

  /// Whether the columns hold whole pieces for the rows from `base` up to `end`.
  [[nodiscard]] bool has_room(int64_t base, int64_t end) const {
    int lag = 0;
    Op::Inputs::each([&]<class C>(C) { lag = greater(lag, C::kLag); });
    return base >= lag && end <= align(run_.problem.rows, kMostPieceRows);
  }

  /// Starts to fetch the first `count` slices. With `whole`, each has room.
  void load(int count, bool whole) const {
    Op::Inputs::each([&]<class C>(C column) {
      if (!whole || !is_dense(column)) return load_rows(column, count);
      for_each_piece(column, count, [&](const Slice& slice, int at, auto* staged, auto* stored) {
        if (at < slice.to && at + kPieceRows<C> > slice.from) copy_async(staged, stored);
      });
    });
  }

  void store(int count) const {
    Op::Outputs::each([&]<class C>(C column) {
      if (!run_.columns.wanted(column)) return;
      if (!is_dense(column)) return store_rows(column, count);
      for_each_piece(column, count, [&](const Slice& slice, int at, auto* staged, auto* stored) {
        if (at >= slice.from && at + kPieceRows<C> <= slice.to) *stored = *staged;
      });
      if (lane_index() < count) store_ends(column, lane_index());
    });
  }

 private:
  // What one instruction moves.
  static constexpr int kMostPieceRows = lesser(kRows, 16);
  template <class C>
  static constexpr int kPieceRows = lesser<int>(kMostPieceRows, 16 / sizeof(typename C::Stored));
  template <class C>
  using Piece = Vector<typename C::Stored, kPieceRows<C>>;

  template <class C>
  [[nodiscard]] bool is_dense(C column) const {
    const int64_t lowest = lowest_row<Op>(align(0, kPieceRows<C>), kPieceRows<C>);
    return !Op::kMapped && !C::kBits && C::kPer == Per::Row &&
           run_.columns.views[C::kIndex].stride == Columns<Op>::kDense &&
           reinterpret_cast<uint64_t>(run_.columns.address(column, lowest)) % sizeof(Piece<C>) == 0;
  }

  // Nothing that is read from shared memory can be moved past a copy, so slices are looked up a few
  // at once.
  template <class C, class Visit>
  void for_each_piece(C column, int count, Visit visit) const {
    constexpr int kPieces = kRows / kPieceRows<C>;
    constexpr int kAtOnce = lesser(kPieces, 4);
    const int at = lane_index() % kPieces * kPieceRows<C>;
    const int lowest = lowest_row<Op>(at, kPieceRows<C>);
    auto* const data = run_.columns.address(column, lowest);
#pragma unroll 1
    for (int turn = 0; turn * kLanes < count * kPieces; turn += kAtOnce) {
      const auto index = [&](int i) {
        return (turn + i) * (kLanes / kPieces) + lane_index() / kPieces;
      };
      Slice own[kAtOnce];
#pragma unroll
      for (int i = 0; i < kAtOnce; ++i) own[i] = slices()[index(i)];
#pragma unroll
      for (int i = 0; i < kAtOnce; ++i) {
        if (index(i) < count)
          visit(own[i], at, reinterpret_cast<Piece<C>*>(staged(column, index(i), lowest)),
                reinterpret_cast<Piece<C>*>(data + own[i].base * Columns<Op>::kDense));
      }
    }
  }

  // The rows of pieces that are partly another lane's, or past the end.
  template <class C>
  void store_ends(C column, int index) const {
    const Slice slice = slices()[index];
    const int whole_end = slice.to & -kPieceRows<C>;
#pragma unroll 1
    for (int at = slice.from;; ++at) {
      if (at % kPieceRows<C> == 0) at = greater(at, whole_end);
      if (at >= slice.to) return;
      *run_.columns.address(column, slice.base + at) = *staged(column, index, at);
    }
  }

  static constexpr int kSlicesAtOnce = 2;

  // Calls `visit` with this lane's staged row and its place, in each slice that has it.
  template <class C, class Visit>
  void for_each_row(C column, int count, Visit visit) const {
    const int lane = lane_index();
#pragma unroll 1
    for (int first = 0; first < count; first += kSlicesAtOnce) {
      Place places[kSlicesAtOnce]{};
      bool exists[kSlicesAtOnce];
#pragma unroll
      for (int i = 0; i < kSlicesAtOnce; ++i) {
        const PlacedSlice slice = slices()[first + i];
        exists[i] = first + i < count && lane >= slice.from && lane < slice.to;
        if (exists[i]) places[i] = slice.at(run_.problem, lane);
      }
#pragma unroll
      for (int i = 0; i < kSlicesAtOnce; ++i) {
        if (exists[i]) visit(staged(column, first + i, lane), places[i]);
      }
    }
  }

  template <class C>
  void load_rows(C column, int count) const {
    for_each_row(column, count, [&](auto* row, const Place& place) {
      copy_async(row, run_.columns.source(column, place));
    });
  }

  template <class C>
  void store_rows(C column, int count) const {
    for_each_row(column, count,
                 [&](auto* row, const Place& place) { run_.columns.put(column, place, *row); });
  }

  const Run<Op>& run_;
};

}  // namespace scanjit::kernel
