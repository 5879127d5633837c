// The `serial` strategy on a GPU: the plain loop, with a thread for each segment.
#pragma once

#include "templates/common/loop.hpp"
#include "templates/cuda/grid.cuh"

namespace scanjit::kernel {

/// The offsets have been validated.
template <class Op>
void run_segments(const Run<Op>& run) {
  if (run.problem.control->bad_offsets != 0) return;
  for_each_index(run.problem.segments.count, [&](int64_t segment) { run_segment(run, segment); });
}

}  // namespace scanjit::kernel
