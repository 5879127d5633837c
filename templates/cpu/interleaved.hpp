// The plain loop over segments whose rows interleave in memory. Following one segment would fetch a
// cache line for each of its rows, so these take the rows as they lie, with a state for each
// segment.
#pragma once

#include "templates/common/in_place.hpp"
#include "templates/common/row.hpp"
#include "templates/cpu/lanes.hpp"
#include "templates/cpu/work_queue.hpp"

namespace scanjit::kernel {

template <class Op>
struct Group {
  typename Op::InPlace::Scalars scalars;
  typename Op::InPlace::Arrays arrays;
  bool started;
};

/// On one thread, with room for a `Group` for each segment. There are no offsets, and the
/// placement's `ids` hold each row's segment.
template <InPlaceOperator Op>
void run_groups(const Run<Op>& run, Group<Op>& first) {
  const Problem problem = run.problem;
  const Columns<Op> columns = run.columns;
  const typename Op::Uniforms uniforms = run.uniforms;
  Group<Op>* groups = &first;
  __builtin_memset(groups, 0, problem.live_segments() * sizeof first);
  for (int64_t at = 0; at < problem.rows;) {
    count_rows<Op>(run.problem, kCheckpointRows<Op>);
    for (const int64_t end = lesser(at + kCheckpointRows<Op>, problem.rows); at < end; ++at) {
      const int64_t row = Op::Cursor::directed(at, problem.rows);
      Place place{row, row, problem.placement.ids.offset(row), /*last=*/false};
      Group<Op>& group = groups[place.segment];
      const InPlaceState<Op> state{group.scalars, group.arrays};
      const auto values = columns.load(place);
      if (!group.started) state.enter(values, uniforms);
      columns.store(place, state.run_row(values, !group.started, uniforms));
      place.last = true;
      columns.store(place, state.conclude(values, uniforms), /*has_row=*/false);
      group.started = true;
    }
  }
  if constexpr (Op::kSegmentOutputs) {
    for (int64_t segment = 0; segment < problem.live_segments(); ++segment) {
      if (groups[segment].started) continue;
      count_rows<Op>(run.problem, 1);
      const Place place{0, 0, segment, true};
      columns.store(place, Op::empty(columns.load(place, false), uniforms), false);
    }
  }
}

inline constexpr int kWidestBand = 1024;

template <class Op>
using Band = Table<typename Op::State, typename Op::StateFields, kWidestBand>;

/// A narrow band's rows lie too far apart for the processor's own prefetcher.
template <class Op>
void fetch_band(const Columns<Op>& columns, int64_t first, int size) {
  const auto fetch = [&]<class C>(C column) {
    if (!C::kPerRow || !columns.wanted(column)) return;
    for (int lane = 0; lane < size; lane += kLineBytes / sizeof(typename C::Stored))
      __builtin_prefetch(columns.address(column, first + lane));
  };
  Op::Inputs::each(fetch);
  Op::Outputs::each(fetch);
}

/// Along a strided axis whose segments have rows. A thread takes a band of neighbouring segments.
template <LoopOperator Op>
void run_bands(const Run<Op>& run, Band<Op>& states) {
  constexpr int64_t kNarrowestBand = 128;
  constexpr int64_t kBandsWanted = 32;
  constexpr int64_t kRowsAhead = 8;
  const Placement placement = run.problem.placement;
  const Columns<Op> columns = run.columns;
  const typename Op::Uniforms uniforms = run.uniforms;
  const int64_t count = run.problem.segments.count;
  const int64_t length = run.problem.segments.length;
  const int64_t width = lesser<int64_t>(
      divide_up(count, kBandsWanted * kNarrowestBand) * kNarrowestBand, kWidestBand);
  const int64_t step = Op::Cursor::directed(placement.step);
  const int64_t across = divide_up(placement.inner, width);
  const int64_t block = divide_up(kCheckpointRows<Op>, lesser(width, placement.inner));

  const auto run_band = [&](int64_t band) {
    const int64_t outer = band / across;
    const int64_t first = band % across * width;
    const int size = int(lesser(width, placement.inner - first));
    __builtin_memset(&states, 0, sizeof states);
    const auto take_row = [&](int64_t at) __attribute__((always_inline)) {
      const int64_t base = outer * placement.outer_stride + first * placement.inner_stride +
                           Op::Cursor::directed(at, length) * placement.step;
      if (size < placement.inner && placement.inner_stride == 1)
        fetch_band(columns, base + kRowsAhead * step, size);
#pragma clang loop vectorize(enable) interleave(disable)
      for (int lane = 0; lane < size; ++lane) {
        const int64_t row = base + lane * placement.inner_stride;
        const Place place{row, row, outer * placement.inner + first + lane, at == length - 1};
        auto state = states.get(lane);
        columns.store(place, run_row<Op>(state, columns.load(place), at == 0, uniforms));
        states.set(lane, state);
      }
    };
    for (int64_t at = 0; at < length;) {
      const int64_t end = lesser(at + block, length);
      count_rows<Op>(run.problem, (end - at) * size);
      while (at < end) take_row(at++);
    }
  };
  WorkQueue(run.problem).for_each(count / placement.inner * across, run_band, 1);
}

}  // namespace scanjit::kernel
