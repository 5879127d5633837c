// The plain loop on a CPU, straight from and to the caller's columns.
#pragma once

#include "templates/common/in_place.hpp"
#include "templates/cpu/checkpoint.hpp"
#include "templates/cpu/span.hpp"

namespace scanjit::kernel {

/// Where the loop stands between two rows.
template <class Op>
struct Progress {
  Progress() = default;
  explicit Progress(const typename Op::State& state) { Op::InPlace::load(scalars, arrays, state); }

  [[nodiscard]] typename Op::State state() const {
    typename Op::State whole{};
    Op::InPlace::save(scalars, arrays, whole);
    return whole;
  }

  typename Op::InPlace::Scalars scalars;
  typename Op::InPlace::Arrays arrays;
  int64_t kept = 0;  ///< The rows kept so far.
};

/// Reads a row's floats whether or not the step will take them. LLVM would otherwise fold a load
/// into a select as a masked move, which made a whole loop twice as slow on an AMD EPYC.
template <class Op>
SCANJIT_INLINE typename Op::Row load_plainly(const Columns<Op>& columns, const Place& place) {
  typename Op::Row row = columns.load(place);
  Op::Inputs::each([&]<class C>(C column) __attribute__((always_inline)) {
    using Stored = typename C::Stored;
    if constexpr (C::kPerRow && (__is_same(Stored, float) || __is_same(Stored, double)))
      C::set(row, *static_cast<const volatile Stored*>(columns.source(column, place)));
  });
  return row;
}

/// Runs the rows of a span that is not empty, with no checkpoint. With `kDense`, every column is
/// wanted, and those of rows are dense.
template <class Op, bool kDense>
[[gnu::noinline]] void run_block(const Run<Op>& run, const Span span,
                                 Progress<Op>& __restrict progress) {
  // Copies, which the stores to the outputs cannot alias.
  const Problem problem = run.problem;
  const Columns<Op> columns = kDense ? run.columns.as_dense() : run.columns;
  const typename Op::Uniforms uniforms = run.uniforms;
  auto scalars = progress.scalars;
  const InPlaceState<Op> state{scalars, progress.arrays};
  int64_t kept = progress.kept;

  typename Op::Cursor cursor(problem, span.segment);
  const auto take = [&](int64_t at, bool head) __attribute__((always_inline, flatten)) {
    Place place = cursor.at(at);
    const auto row = load_plainly(columns, place);
    const auto output = state.run_row(row, head, uniforms);
    if (Op::kSegmentOutputs && place.last)
      columns.store(place, state.conclude(row, uniforms), /*has_row=*/false);
    place.last = false;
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
    if (at == first) state.enter(columns.load(cursor.at(at)), uniforms);
    if (Op::kHasFirst && at == first) take(at++, true);
    for (end = lesser(end, span.end); at < end; ++at) take(at, false);
  });
  if constexpr (Op::kKeeps) rank_up_to(problem.first_from(span.end));
  progress.scalars = scalars;
  progress.kept = kept;
}

/// Runs the rows of a span of any length, which may begin and end within a segment.
template <class Op>
[[gnu::noinline]] void run_span(const Run<Op>& run, const Span span, Progress<Op>& progress) {
  for (Span block = span; block.begin < span.end;) {
    block.end = lesser(block.begin + kCheckpointRows<Op>, span.end);
    count_rows<Op>(run.problem, block.size());
    if (!Op::kMapped && run.columns.are_dense()) {
      run_block<Op, !Op::kMapped>(run, block, progress);
    } else {
      run_block<Op, false>(run, block, progress);
    }
    block = block.moved(run.problem.segments, block.end, span.end);
  }
}

}  // namespace scanjit::kernel
