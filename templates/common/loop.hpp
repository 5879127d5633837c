// The plain loop over one segment, straight from and to the caller's columns.
#pragma once

#include "templates/common/columns.hpp"
#include "templates/common/row.hpp"

namespace scanjit::kernel {

/// Calls `use` with the place and the outputs of each of a segment's rows.
template <class Op, class Use>
void walk_segment(const Run<Op>& run, int64_t segment, Use use) {
  const int64_t begin = run.problem.segments.offset(segment);
  const int64_t end = run.problem.segments.offset(segment + 1);
  typename Op::Cursor cursor(run.problem, segment);
  cursor.enter(segment);
  typename Op::State state{};
#pragma unroll 1
  for (int64_t at = begin; at < end; ++at) {
    const Place place = cursor.at(at);
    use(place, run_row<Op>(state, run.columns.load(place), at == begin, run.uniforms));
  }
}

/// Writes a segment's own outputs if it has no row to write them from.
template <class Op>
void fill_if_empty(const Run<Op>& run, int64_t segment) {
  if constexpr (Op::kSegmentOutputs) {
    if (run.problem.segments.offset(segment) < run.problem.segments.offset(segment + 1)) return;
    const Place place{0, 0, segment, true};
    run.columns.store(place, Op::empty(run.columns.load(place, false), run.uniforms), false);
  }
}

template <class Op>
void run_segment(const Run<Op>& run, int64_t segment) {
  walk_segment(run, segment,
               [&](const Place& place, const auto& output) { run.columns.store(place, output); });
  fill_if_empty(run, segment);
}

}  // namespace scanjit::kernel
