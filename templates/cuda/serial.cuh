// The `serial` strategy on a GPU: the plain loop, with a thread for each segment.
#pragma once

#include "templates/common/loop.hpp"
#include "templates/cuda/intrinsics.cuh"

namespace scanjit::kernel {

/// The offsets have been validated.
template <class Op>
void run_segments(const Run<Op>& run) {
  if (run.problem.control->bad_offsets != 0) return;
  for (int64_t segment = grid_index(); segment < run.problem.segments.count;
       segment += grid_size()) {
    run_segment(run, segment);
  }
}

}  // namespace scanjit::kernel
