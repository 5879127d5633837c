// Compaction by the plain loop. Each piece of the rows runs twice: first with no outputs, to count
// what it keeps, and then, when the counts have been summed, to write it.
#pragma once

#include "templates/common/control.hpp"
#include "templates/common/loop.hpp"

namespace scanjit::kernel {

inline void report_kept(const Problem& problem, int64_t kept) {
  problem.report->kept = kept;
  if (problem.kept_offsets != nullptr) problem.kept_offsets[problem.live_segments()] = kept;
}

/// Runs the segments that start in a piece. It takes the rows kept before it from its count, and
/// leaves those up to its end there.
template <class Op>
void run_piece(const Run<Op>& run, int64_t piece) {
  const Problem& problem = run.problem;
  const int64_t rows = problem.live_rows() / problem.pieces + 1;
  const int64_t begin = problem.first_from(piece * rows);
  const int64_t end = problem.first_from((piece + 1) * rows);
  int64_t kept = problem.piece_counts[piece];
#pragma unroll 1
  for (int64_t segment = begin; segment < end; ++segment) {
    if (problem.kept_offsets != nullptr) problem.kept_offsets[segment] = kept;
    walk_segment(run, segment, [&](Place place, const auto& output) {
      place.output = kept;
      run.columns.store(place, output, output.kept);
      kept += output.kept;
    });
    fill_if_empty(run, segment);
  }
  problem.piece_counts[piece] = kept;
  if (end == problem.live_segments() && (begin < end || piece == 0)) report_kept(problem, kept);
}

}  // namespace scanjit::kernel
