// The plain loop on one thread, straight from and to the caller's columns.
#pragma once

#include "templates/common/ends.hpp"
#include "templates/cuda/intrinsics.cuh"
#include "templates/cuda/loop/stepper.cuh"

namespace scanjit::kernel {

/// Calls `use` with the place and the outputs of each of a segment's rows.
template <class Op, class Use>
void walk_segment(const Run<Op>& run, int64_t segment, Use use) {
  const int64_t begin = run.problem.segments.offset(segment);
  const int64_t end = run.problem.segments.offset(segment + 1);
  typename Op::Cursor cursor(run.problem, segment);
  cursor.enter(segment);
  constexpr bool kIsLocal = Op::kArrayBytes <= kMostLocalArrayBytes;
  uint64_t local[kIsLocal ? greater(Op::kArrayBytes / 8, 1) : 1];
  Stepper<Op> stepper(kIsLocal ? static_cast<void*>(local)
                               : run.problem.arrays + grid_index() * Op::kArrayBytes);
#pragma unroll 1
  for (int64_t at = begin; at < end; ++at) {
    const Place place = cursor.at(at);
    use(place, stepper.run_row(run.columns.load(place), at == begin, run.uniforms));
  }
}

template <class Op>
void run_segment(const Run<Op>& run, int64_t segment) {
  walk_segment(run, segment,
               [&](const Place& place, const auto& output) { run.columns.store(place, output); });
  fill_if_empty(run, segment);
}

/// Runs the segments that start in a piece. It takes the rows kept before it from its count, and
/// leaves those up to its end there. So each piece runs twice: first with no outputs, to count, and
/// then, when the counts have been summed, to write.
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
