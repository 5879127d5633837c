// What a run has to write that no row does.
#pragma once

#include "templates/common/columns.hpp"

namespace scanjit::kernel {

/// Writes the outputs of a segment that has no row to write them from.
template <class Op>
void fill_empty(const Run<Op>& run, const Place& place) {
  if constexpr (Op::kSegmentOutputs)
    run.columns.store(place, Op::empty(run.columns.load(place, false), run.uniforms), false);
}

template <class Op>
void fill_if_empty(const Run<Op>& run, int64_t segment) {
  if constexpr (Op::kSegmentOutputs) {
    if (run.problem.segments.offset(segment) < run.problem.segments.offset(segment + 1)) return;
    typename Op::Cursor cursor(run.problem, segment);
    cursor.enter(segment);
    fill_empty(run, cursor.of_segment());
  }
}

inline void report_kept(const Problem& problem, int64_t kept) {
  problem.report->kept = kept;
  if (problem.kept_offsets != nullptr) problem.kept_offsets[problem.live_segments()] = kept;
}

}  // namespace scanjit::kernel
