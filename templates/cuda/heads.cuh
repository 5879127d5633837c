// Which rows of a tile start a segment, as a bit for each row.
#pragma once

#include "templates/common/control.hpp"
#include "templates/cuda/warp.cuh"

namespace scanjit::kernel {

template <class Shape>
class Heads {
 public:
  void clear() {
#pragma unroll 1
    for (int i = thread_index(); i < kWords; i += Shape::kThreads) words_[i] = 0;
  }

  /// Marks the heads of the tile whose first row is `base`, and of its halo. Between them the
  /// tiles read every offset, so they also validate them, and no pass is spent on that.
  /// A thread loads `kRun` consecutive ones at once.
  template <int kRun>
  void mark(const Problem& problem, int64_t tile, int64_t base) {
    const int64_t first = problem.first_segment[tile];
    const int64_t end = problem.first_segment[tile + 1];
    bool valid = true;
#pragma unroll 1
    for (int64_t segment = first + kRun * thread_index(); segment < end;
         segment += kRun * Shape::kThreads) {
      const int count = int(lesser<int64_t>(end - segment, kRun));
      int64_t starts[kRun + 1];
      problem.segments.read(segment, count, starts);
#pragma unroll
      for (int i = 0; i < kRun; ++i) {
        const uint64_t row = uint64_t(starts[i]) - base;
        valid &= starts[i] <= starts[i + 1] && (row <= Shape::kRows || i >= count);
        set(int(lesser<uint64_t>(row, Shape::kRows)));
      }
    }
    if (!valid) report_fault(problem, Fault::Offsets);
    if (problem.segments.is_mirrored() && base + thread_index() < 0) set(thread_index());

    if constexpr (Shape::kHalo > 0) {
#pragma unroll 1
      for (int64_t segment = first - 1 - thread_index(); segment >= 0; segment -= Shape::kThreads) {
        const uint64_t behind = uint64_t(base) - problem.segments.offset(segment);
        if (behind > Shape::kHalo) break;
        set(-int(behind));
      }
    }
  }

  /// Finds the heads in the tile's staged keys or flags, and gives how many are this warp's.
  template <class Op, class KeyAt>
  uint32_t find(KeyAt key_at, int64_t base, int size) {
    const int first = warp_index() * Shape::kWarpRows;
    const int start = base > 0 ? -1 : int(-base);  // Rows that lead up to row 0 are not counted.
    uint32_t count = first == 0 && start > 0 ? -start : 0;
#pragma unroll 4
    for (int word = first == 0 ? -Shape::kHalo : first; word < first + Shape::kWarpRows;
         word += kLanes) {
      const int row = word + lane_index();
      const bool differs = Op::is_head(key_at(greater(row - 1, -Shape::kHalo)), key_at(row));
      const uint32_t heads = ballot((differs && row < size) || (row >= 0 && row <= start));
      if (lane_index() == 0) words_[(Shape::kHalo + word) / 32] = heads;
      if (word >= 0) count += op::popcount(heads);
    }
    return count;
  }

  [[nodiscard]] bool at(int row) const {
    const int bit = Shape::kHalo + row;
    return (words_[bit / 32] >> bit % 32 & 1) != 0;
  }

  /// Bit `i` is for row `first + i` of a chunk.
  [[nodiscard]] uint64_t of_chunk(int first) const {
    const uint32_t bit = Shape::kHalo + first;
    const uint32_t* word = words_ + bit / 32;
    const auto window = [&](int i) {
      return uint32_t((uint64_t{word[i + 1]} << 32 | word[i]) >> bit % 32);
    };
    return (uint64_t{window(1)} << 32 | window(0)) & ((uint64_t{1} << Shape::kChunkRows) - 1);
  }

 private:
  // The spare words take heads just past the tile, and let `of_chunk` read beyond its rows.
  static constexpr int kWords = (Shape::kHalo + Shape::kRows) / 32 + 2;

  void set(int row) {
    const uint32_t bit = Shape::kHalo + row;
    set_bits(words_ + bit / 32, 1U << bit % 32);
  }

  uint32_t words_[kWords];
};

}  // namespace scanjit::kernel
