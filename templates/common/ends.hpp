// What a run has to write that no row does.
#pragma once

#include "templates/common/columns.hpp"

namespace scanjit::kernel {

/// Writes a segment's own outputs if it has no row to write them from.
template <class Op>
void fill_if_empty(const Run<Op>& run, int64_t segment) {
  if constexpr (Op::kSegmentOutputs) {
    if (run.problem.segments.offset(segment) < run.problem.segments.offset(segment + 1)) return;
    const Place place{0, 0, segment, true};
    run.columns.store(place, Op::empty(run.columns.load(place, false), run.uniforms), false);
  }
}

inline void report_kept(const Problem& problem, int64_t kept) {
  problem.report->kept = kept;
  if (problem.kept_offsets != nullptr) problem.kept_offsets[problem.live_segments()] = kept;
}

}  // namespace scanjit::kernel
