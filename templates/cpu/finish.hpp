// What the plain loop does on a CPU: the whole of the `serial` strategy, or what a scan has left.
#pragma once

#include "templates/common/ends.hpp"
#include "templates/cpu/loop.hpp"
#include "templates/cpu/work_queue.hpp"

namespace scanjit::kernel {

/// A segment belongs to the piece of the rows that it starts in, which balances the threads.
/// With `keep`, a piece takes the rows kept before it from its count, and adds its own.
template <class Op>
void run_pieces(const Run<Op>& run, WorkQueue& queue, Progress<Op>& progress) {
  const Problem& problem = run.problem;
  const int64_t most = Op::kKeeps ? lesser(problem.pieces, WorkQueue::kShares) : WorkQueue::kShares;
  const int64_t rows = greater<int64_t>(problem.tile_rows, divide_up(problem.live_rows(), most));
  const auto run_piece = [&](int64_t piece) {
    const Span span = Span::of_segments_in(problem, piece * rows, (piece + 1) * rows);
    if (span.begin == span.end) return;
    progress.kept = Op::kKeeps ? problem.piece_counts[piece] : 0;
    run_span(run, span, progress);
    if constexpr (Op::kKeeps) {
      problem.piece_counts[piece] = progress.kept;
      if (span.end == problem.live_rows()) report_kept(problem, progress.kept);
    }
  };
  queue.for_each(divide_up(problem.live_rows(), rows), run_piece, 1);
}

template <InPlaceOperator Op>
void finish_run(const Run<Op>& run, Progress<Op>& progress) {
  const Problem& problem = run.problem;
  WorkQueue queue(problem);
  if (problem.all_serial()) run_pieces(run, queue, progress);
  if constexpr (Op::kSegmentOutputs)
    queue.for_each(problem.live_segments(), [&](int64_t segment) { fill_if_empty(run, segment); });
}

}  // namespace scanjit::kernel
