// A warp's copy of some rows in shared memory, so that its loads coalesce although each lane takes
// a chunk of consecutive ones.
#pragma once

#include "templates/cuda/warp.cuh"
#include "templates/placement/windows.hpp"

namespace scanjit::kernel {

/// Values for `kChunks` chunks. A gap after each keeps the lanes on different banks.
template <class T, int kChunkRows, int kChunks = kLanes>
struct Chunked {
  static constexpr int kSize = kChunks * kChunkRows;

  T& operator[](uint32_t at) { return values[at + at / kChunkRows]; }
  T* of_lane() { return values + lane_index() * (kChunkRows + 1); }

  T values[kSize + kChunks];
};

/// Fills `staged` from the row `first` on, as far as there are rows. Every lane calls this.
template <class Op, class Staged>
void stage_rows(const Run<Op>& run, SegmentRows<Op>& rows, int64_t first, Staged& staged) {
  const int count = int(lesser<int64_t>(run.problem.live_rows() - first, Staged::kSize));
#pragma unroll(Op::kMapped ? 1 : 8)
  for (int at = lane_index(); at < Staged::kSize; at += kLanes) {
    if (at < count) staged[at] = rows.anywhere(first + at);
  }
}

}  // namespace scanjit::kernel
