// What is left to do after a scan on a GPU: usually nothing.
#pragma once

#include "templates/cuda/grid.cuh"
#include "templates/cuda/loop/direct.cuh"

namespace scanjit::kernel {

template <class Op>
void fill_empty_segments(const Run<Op>& run) {
  if constexpr (Op::kSegmentOutputs)
    Grid::for_each(run.problem.live_segments(),
                   [&](int64_t segment) { fill_if_empty(run, segment); });
}

/// What no tile sees to: empty segments, and the count of those that were found in the keys.
template <class Op>
void close_run(const Run<Op>& run) {
  const Problem& problem = run.problem;
  fill_empty_segments(run);
  if constexpr (Op::kKeyed)
    Grid::for_each(1, [&](int64_t) { problem.report->segments = problem.control->heads; });
}

/// With `keep` or with ranges, it also stands in for the plain loop.
template <SteppedOperator Op>
void finish_run(const Run<Op>& run) {
  const Problem& problem = run.problem;
  if (problem.control->fault != Fault::None) return;
  if (!problem.all_serial() || Op::kKeyed) return close_run(run);
  if constexpr (Op::kKeeps) {
    Grid::for_each(problem.pieces, [&](int64_t piece) { run_piece(run, piece); });
  } else if constexpr (!Op::kKeyed) {
    Grid::for_each(problem.live_segments(), [&](int64_t segment) { run_segment(run, segment); });
  }
}

}  // namespace scanjit::kernel
