// The backward pass for an adjoint whose maps are too large. A thread takes a whole segment.
#pragma once

#include "templates/common/control.hpp"
#include "templates/cuda/grid.cuh"
#include "templates/cuda/warp.cuh"
#include "templates/placement/backward.hpp"

namespace scanjit::kernel {

static_assert(kSummedLines == kLanes);

/// Stores the sum of the lanes' values, in a fixed order.
struct SumWarp {
  template <class T>
  void operator()(T* sum, T value) const {
#pragma unroll
    for (int distance = 1; distance < kLanes; distance *= 2)
      value += shuffle(value, lane_index() ^ distance);
    if (lane_index() == 0) *sum = value;
  }
};

/// Says whether the run goes on.
template <class Op>
bool begin_backward(const Run<Op>& run) {
  if (has_fault(run.problem)) return false;
  close_backward(run, [](int64_t count, auto visit) { Grid::for_each(count, visit); });
  return run.problem.live_rows() > 0;
}

template <BackwardOperator Op, int kBatch>
void loop_backward(const Run<Op>& run) {
  if (!begin_backward(run)) return;
  const Problem& problem = run.problem;
  const PaddedLines<Op> lines(problem);
  Grid::for_each(lines.count() * problem.live_segments(), [&](int64_t each) {
    const int64_t number = each % lines.count();
    const int64_t segment = each / lines.count();
    Retracer<Op, kBatch> retracer(run, lines[number], lines.exists(number));
    retracer.enter(segment);
    DirectRows<Op> rows;
    typename Op::Backward::Adjoint adjoint{};
    const int64_t first = problem.segments.offset(segment);
#pragma unroll 1
    for (int64_t end = problem.segments.offset(segment + 1), begin; end > first; end = begin) {
      begin = greater((end - 1) & -int64_t{Op::kSnapshotRows}, first);
      retracer.recall(rows, retracer.take(begin, end));
      retracer.pull(rows, adjoint, SumWarp{});
    }
  });
}

}  // namespace scanjit::kernel
