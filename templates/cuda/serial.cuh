// The `serial` strategy on a GPU: the plain loop, with each segment on one thread.
#pragma once

#include "templates/cuda/grid.cuh"
#include "templates/cuda/walker.cuh"

namespace scanjit::kernel {

/// A thread takes the segments that start in its share of the rows. The offsets have been
/// validated.
template <LoopOperator Op, int kSliceRows>
void run_segments(const Run<Op>& run) {
  const Problem& problem = run.problem;
  if (problem.control->fault != Fault::None) return;
  if (problem.all_serial()) {
    const int64_t share = divide_up(problem.live_rows(), grid_size());
    const int64_t first = problem.first_from(grid_index() * share);
    const int64_t end = problem.first_from((grid_index() + 1) * share);
    Walker<Op, kSliceRows>(run).walk(problem.segments.offset(first), problem.segments.offset(end),
                                     first);
  }
  if constexpr (Op::kSegmentOutputs)
    Grid::for_each(problem.live_segments(), [&](int64_t segment) { fill_if_empty(run, segment); });
}

/// With no staging. Across a strided axis, neighbouring threads are on neighbouring addresses.
template <LoopOperator Op>
void run_directly(const Run<Op>& run) {
  if (run.problem.control->fault != Fault::None) return;
  const bool all = run.problem.all_serial();
  Grid::for_each(run.problem.live_segments(), [&](int64_t segment) {
    all ? run_segment(run, segment) : fill_if_empty(run, segment);
  });
}

}  // namespace scanjit::kernel
