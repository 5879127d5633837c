// The backward pass on a CPU. A thread takes one segment of a band of lines, a chunk of all of them
// at a time, so that lines which share memory find it in the cache.
#pragma once

#include "templates/cpu/work_queue.hpp"
#include "templates/placement/backward.hpp"

namespace scanjit::kernel {

template <class Op>
struct BackwardRoom {
  DirectRows<Op> rows;
  typename Op::Backward::Adjoint adjoints[kSummedLines];
};

template <class Op>
[[gnu::noinline, gnu::flatten]] void pull_band(const Run<Op>& shared, BackwardRoom<Op>& room,
                                               int64_t band, int64_t segment) {
  // Copies, which the stores of the gradients cannot alias.
  const Problem problem = shared.problem;
  const Columns<Op> columns = shared.columns;
  const typename Op::Uniforms uniforms = shared.uniforms;
  const Run<Op> run{problem, columns, uniforms};
  const PaddedLines<Op> lines(problem);
  const int64_t first = problem.segments.offset(segment);
  for (int64_t end = problem.segments.offset(segment + 1), begin; end > first; end = begin) {
    begin = greater((end - 1) & -int64_t{Op::kSnapshotRows}, first);
    for (int lane = 0; lane < kSummedLines && lines.exists(band * kSummedLines + lane); ++lane) {
      count_rows<Op>(problem, end - begin);
      Retracer<Op, 1> retracer(run, lines[band * kSummedLines + lane], /*exists=*/true);
      retracer.enter(segment);
      retracer.recall(room.rows, retracer.take(begin, end));
      auto adjoint = room.adjoints[lane];
      retracer.pull(room.rows, adjoint,
                    [=](auto* sum, auto value) { *sum = lane == 0 ? value : *sum + value; });
      room.adjoints[lane] = adjoint;
    }
  }
}

template <BackwardOperator Op>
void run_backward(const Run<Op>& run, BackwardRoom<Op>& room) {
  WorkQueue queue(run.problem);
  close_backward(run, [&](int64_t count, auto visit) { queue.for_each(count, visit); });
  for (auto& adjoint : room.adjoints) adjoint = {};
  const int64_t bands = divide_up<int64_t>(PaddedLines<Op>(run.problem).count(), kSummedLines);
  queue.for_each(bands * run.problem.live_segments(),
                 [&](int64_t each) { pull_band(run, room, each % bands, each / bands); });
}

}  // namespace scanjit::kernel
