// The `serial` strategy on a GPU: the plain loop, with each segment on one thread.
#pragma once

#include "templates/common/control.hpp"
#include "templates/cuda/grid.cuh"
#include "templates/cuda/loop/direct.cuh"
#include "templates/cuda/loop/walker.cuh"

namespace scanjit::kernel {

/// Some consecutive segments.
struct Share {
  int64_t first;
  int64_t end;
};

/// The segments that start in this thread's share of the rows.
inline Share share_by_rows(const Problem& problem) {
  const int64_t rows = divide_up(problem.live_rows(), grid_size());
  return {problem.first_from(grid_index() * rows), problem.first_from((grid_index() + 1) * rows)};
}

/// One segment, beside others of about its length. Blocks take the longest of every lot first.
inline Share share_by_length(const Problem& problem) {
  const auto lots = uint32_t(divide_up<int64_t>(problem.segments.count, kLotSegments));
  const int64_t lot = uint32_t(block_index()) % lots * int64_t{kLotSegments};
  const int64_t rank = lot + uint32_t(block_index()) / lots * problem.loop_lanes + lane_index();
  if (lane_index() >= problem.loop_lanes || rank >= problem.live_segments()) return {};
  const int64_t segment = problem.by_length != nullptr ? lot + problem.by_length[rank] : rank;
  return {segment, segment + 1};
}

/// The offsets have been validated. Shared memory has the slices, and then each lane's arrays.
template <SteppedOperator Op, int kSliceRows, int kSliceBytes>
void run_segments(const Run<Op>& run) {
  const Problem& problem = run.problem;
  if (has_fault(problem)) return;
  if (problem.all_serial()) {
    const auto [first, end] =
        problem.loop_lanes > 0 ? share_by_length(problem) : share_by_rows(problem);
    char* const room = dynamic_shared() + kLanes * kSliceBytes + lane_index() * Op::kArrayBytes;
    Walker<Op, kSliceRows, kSliceBytes>(run, room).walk(problem.segments.offset(first),
                                                        problem.segments.offset(end), first);
  }
  if constexpr (Op::kSegmentOutputs)
    Grid::for_each(problem.live_segments(), [&](int64_t segment) { fill_if_empty(run, segment); });
}

/// With no staging.
template <SteppedOperator Op>
void run_directly(const Run<Op>& run) {
  if (has_fault(run.problem)) return;
  const bool all = run.problem.all_serial();
  Grid::for_each(run.problem.live_segments(), [&](int64_t segment) {
    all ? run_segment(run, segment) : fill_if_empty(run, segment);
  });
}

}  // namespace scanjit::kernel
