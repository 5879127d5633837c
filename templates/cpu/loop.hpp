// The plain loop on a CPU, straight from and to the caller's columns.
#pragma once

#include "templates/common/loop.hpp"
#include "templates/cpu/checkpoint.hpp"
#include "templates/cpu/span.hpp"

namespace scanjit::kernel {

/// Where the loop stands between two rows.
template <class Op>
struct Progress {
  typename Op::State state;
  int64_t kept;  ///< The rows kept so far.
};

/// Runs the rows of a span that is not empty, with no checkpoint.
template <class Op>
[[gnu::noinline]] void run_block(const Run<Op>& run, const Span span, Progress<Op>& progress) {
  // Copies, which the stores to the outputs cannot alias.
  const Problem problem = run.problem;
  const Columns<Op> columns = run.columns;
  const typename Op::Uniforms uniforms = run.uniforms;
  typename Op::State state = progress.state;
  int64_t kept = progress.kept;

  typename Op::Cursor cursor(problem, span.segment);
  const auto take = [&](int64_t at, auto head) __attribute__((always_inline, flatten)) {
    Place place = cursor.at(at);
    const auto output = run_row<Op>(state, columns.load(place), head, uniforms);
    if constexpr (Op::kKeeps) {
      place.output = kept;
      kept += output.kept;
      columns.store(place, output, output.kept);
    } else {
      columns.store(place, output);
    }
  };
  [[maybe_unused]] int64_t ranked = Op::kKeeps ? problem.first_from(span.begin) : 0;
  const auto rank_up_to = [&](int64_t end) {
    if constexpr (Op::kKeeps) {
      while (problem.kept_offsets != nullptr && ranked < end) problem.kept_offsets[ranked++] = kept;
    }
  };

  span.for_segments(problem.segments, [&](int64_t segment, int64_t first, int64_t end) {
    rank_up_to(segment + 1);
    if (first == end) return;
    cursor.enter(segment);
    int64_t at = greater(first, span.begin);
    if (at == first) take(at++, Known<true>{});
    for (end = lesser(end, span.end); at < end; ++at) take(at, Known<false>{});
  });
  if constexpr (Op::kKeeps) rank_up_to(problem.first_from(span.end));
  progress = {state, kept};
}

/// Runs the rows of a span of any length, which may begin and end within a segment.
template <class Op>
[[gnu::noinline]] void run_span(const Run<Op>& run, const Span span, Progress<Op>& progress) {
  for (Span block = span; block.begin < span.end;) {
    block.end = lesser(block.begin + kCheckpointRows<Op>, span.end);
    count_rows<Op>(run.problem, block.size());
    run_block(run, block, progress);
    block = block.moved(run.problem.segments, block.end, span.end);
  }
}

}  // namespace scanjit::kernel
