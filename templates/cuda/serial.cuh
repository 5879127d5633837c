// The `serial` strategy on a GPU: the plain loop, with a thread for each segment.
#pragma once

#include "templates/common/loop.hpp"
#include "templates/cuda/grid.cuh"

namespace scanjit::kernel {

/// The offsets have been validated.
template <class Op>
void run_segments(const Run<Op>& run) {
  if (run.problem.control->fault != Fault::None) return;
  Grid::for_each(run.problem.live_segments(), [&](int64_t segment) { run_segment(run, segment); });
}

}  // namespace scanjit::kernel
