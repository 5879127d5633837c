// The plain loop across an array's lines, with vector lanes on neighbouring lines. A thread takes a
// band of them from a segment's first row to its last, so memory is read in the order that it lies.
#pragma once

#include "templates/common/ends.hpp"
#include "templates/common/row.hpp"
#include "templates/cpu/lanes.hpp"
#include "templates/cpu/work_queue.hpp"

namespace scanjit::kernel {

/// One row of a column, for all of a band's lines.
template <class C>
struct BandRow {
  typename C::Stored values[kWidestBand];
};
template <class Inputs, class Outputs>
struct BandRows;
template <class... Input, class... Output>
struct alignas(kLineBytes) BandRows<List<Input...>, List<Output...>>
    : BandRow<Input>..., BandRow<Output>... {};

/// It lies in a thread's room. A column whose lines do not lie side by side goes through a buffer,
/// so the loop over the lines knows no stride.
template <class Op>
class Band {
 public:
  /// For `size` lines from `line`, along the innermost of the axes.
  void run(const Run<Op>& run, const Line& line, int size, int64_t segment) {
    typename Op::Cursor cursor(run.problem, segment);
    cursor.enter(segment);
    const auto place = [&](Place place) { return place.line = line, place; };
    const int64_t begin = cursor.begin();
    const int64_t end = cursor.strided().end;
    if (begin == end)
      return for_lines(place(cursor.of_segment()), size,
                       [&](const Place& own, int) { fill_empty(run, own); });

    const Columns<Op> columns = run.columns;
    const typename Op::Uniforms uniforms = run.uniforms;
    const bool in_place = run.problem.in_place;
    const bool is_part = size < run.problem.placement.lines.sizes[0];
    for (int lane = 0; lane < size; ++lane) states_.set(lane, {});
    Op::Inputs::each([&]<class C>(C column) {
      if (!C::kPerRow) gather(columns, column, place(cursor.of_segment()), size);
    });
    const int64_t block = divide_up<int64_t>(kCheckpointRows<Op>, size);
    for (int64_t at = begin; at < end;) {
      const int64_t stop = lesser(at + block, end);
      count_rows<Op>(run.problem, (stop - at) * size);
      for (; at < stop; ++at) {
        if (is_part && at + kRowsAhead < end)
          fetch(columns, place(cursor.at(at + kRowsAhead)), size);
        take_row(typename Op::Inputs{}, typename Op::Outputs{}, columns, uniforms,
                 place(cursor.at(at)), size, at == begin, in_place);
      }
    }
    if constexpr (Op::kSegmentOutputs) {
      for_lines(place(cursor.at(end - 1)), size, [&](const Place& own, int lane) {
        const auto state = states_.get(lane);
        columns.store(own, Op::emit(state, state, columns.load(own), uniforms), /*has_row=*/false);
      });
    }
  }

 private:
  static constexpr int64_t kRowsAhead = 4;

  static void for_lines(Place place, int size, auto visit) {
    for (int lane = 0; lane < size; ++lane, ++place.line.at[0]) visit(place, lane);
  }

  template <class C>
  static int64_t across(const Columns<Op>& columns, C /*column*/) {
    return columns.views[C::kIndex].across[0];
  }

  template <class C>
  typename C::Stored* buffer(C /*column*/) {
    return buffers_.BandRow<C>::values;
  }

  // The rows of a band that is only part of an axis lie too far apart for the processor's own
  // prefetcher.
  [[gnu::always_inline]] static void fetch(const Columns<Op>& columns, const Place& place,
                                           int size) {
    const auto fetch_from = [&]<class C>(C column, const typename C::Stored* first) {
      if (C::kPer != Per::Row || C::kBits || !columns.wanted(column) ||
          across(columns, column) != 1)
        return;
      for (int lane = 0; lane < size; lane += kLineBytes / sizeof *first)
        __builtin_prefetch(first + lane);
    };
    Op::Inputs::each([&](auto column) { fetch_from(column, columns.source(column, place)); });
    Op::Outputs::each([&](auto column) { fetch_from(column, columns.target(column, place)); });
  }

  template <class C>
  [[gnu::noinline]] void gather(const Columns<Op>& columns, C column, const Place& place,
                                int size) {
    const auto* first = columns.source(column, place);
    const int64_t stride = across(columns, column);
    if (stride == 0) {
      for (int lane = 0; lane < size; ++lane) buffer(column)[lane] = value_at(first);
    } else {
      for (int lane = 0; lane < size; ++lane)
        buffer(column)[lane] = value_at(first + lane * stride);
    }
  }

  template <class C>
  [[gnu::always_inline]] const typename C::Stored* input(const Columns<Op>& columns, C column,
                                                         const Place& place, int size) {
    if (C::kPerRow && !C::kBits && across(columns, column) == 1)
      return columns.source(column, place);
    if (C::kPerRow) gather(columns, column, place, size);
    return buffer(column);
  }

  // In place, a store straight to memory would keep the loop out of the vectors.
  template <class... Input, class... Output>
  [[gnu::always_inline]] void take_row(List<Input...> /*inputs*/, List<Output...> /*outputs*/,
                                       const Columns<Op>& columns,
                                       const typename Op::Uniforms& uniforms, const Place& place,
                                       int size, bool head, bool in_place) {
    const auto is_direct = [&]<class C>(C column) {
      return C::kPer == Per::Row && columns.wanted(column) && across(columns, column) == 1 &&
             !in_place;
    };
    const auto step_lines = [&](const typename Input::Stored*... from,
                                typename Output::Stored*... to) __attribute__((always_inline)) {
#pragma clang loop vectorize(enable) interleave(disable)
      for (int lane = 0; lane < size; ++lane) {
        typename Op::Row row{};
        (Input::set(row, from[lane]), ...);
        auto state = states_.get(lane);
        const auto output = run_row<Op>(state, row, head, uniforms);
        states_.set(lane, state);
        ((Output::kPerRow ? void(to[lane] = Output::get(output)) : void()), ...);
      }
    };
    step_lines(input(columns, Input{}, place, size)...,
               (is_direct(Output{}) ? columns.target(Output{}, place) : buffer(Output{}))...);
    Op::Outputs::each([&]<class C>(C column) {
      if (!C::kPerRow || !columns.wanted(column) || is_direct(column)) return;
      auto* first = columns.target(column, place);
      if constexpr (C::kPer == Per::Chunk) {
        if (!columns.is_snapshot(place)) return;
        first = columns.snapshot(column, place);
      }
      const int64_t stride = across(columns, column);
      for (int lane = 0; lane < size; ++lane) first[lane * stride] = buffer(column)[lane];
    });
  }

  Table<typename Op::State, typename Op::StateFields, kWidestBand> states_;
  BandRows<typename Op::Inputs, typename Op::Outputs> buffers_;
};

template <LoopOperator Op>
void run_bands(const Run<Op>& run, Band<Op>& band) {
  const Lines& lines = run.problem.placement.lines;
  const int64_t inner = lines.sizes[0];
  const int64_t segments = run.problem.live_segments();
  if (segments == 0) return;
  const int64_t width = band_width(lines.count * segments);
  const int64_t across = divide_up(inner, width);
  const int64_t bands = lines.count / inner * across;
  const auto run_band = [&](int64_t each) {
    const int64_t first = each % across * width;
    const Line line = lines.numbered<Op::kAxes>(each % bands / across * inner + first);
    band.run(run, line, int(lesser(width, inner - first)), each / bands);
  };
  WorkQueue(run.problem).for_each(bands * segments, run_band, bands * segments / (1 << 20) + 1);
}

}  // namespace scanjit::kernel
