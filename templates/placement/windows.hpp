// Where each row's window starts, and what the loop makes of it. Both devices share this.
#pragma once

#include "templates/common/columns.hpp"
#include "templates/common/row.hpp"

namespace scanjit::kernel {

/// Only ranges leave that to the device, and they are mapped.
template <class Op>
SCANJIT_INLINE int64_t total_rows(const Run<Op>& run) {
  return Op::kMapped ? run.problem.live_rows() : run.problem.rows;
}

struct FoundSegment {
  int64_t number;
  int64_t begin;
  int64_t end;
};

/// The one that holds `row`, from one `near` it or from -1. This is long, and a kernel needs it in
/// several places.
__attribute__((noinline)) inline FoundSegment find_segment(const Problem& problem, int64_t row,
                                                           int64_t near) {
  const Segments& segments = problem.segments;
  // Segments of like lengths put a row about as far through them as it is through the rows.
  const int64_t number = segments.holding(row, near < 0 ? problem.segment_near(row) : near);
  return {number, segments.offset(number), segments.offset(number + 1)};
}

/// For a window that is measured: whether that of the row `own` has an earlier one.
template <class Op, class Row>
SCANJIT_INLINE bool reaches(const Run<Op>& run, const Row& own, const Row& earlier) {
  using Window = typename Op::Window;
  const auto position = Window::position(own, run.uniforms);
  const auto width = Window::width(own, run.uniforms);
  const auto other = Window::position(earlier, run.uniforms);
  if constexpr (decltype(width)(-1) > 0) return uint64_t(position) - uint64_t(other) < width;
  return (other > position - width) | (other == position);
}

/// The same as a function of the earlier row, which is quicker for many of those.
template <class Op, class Row>
SCANJIT_INLINE auto reach_of(const Run<Op>& run, const Row& own) {
  using Window = typename Op::Window;
  const auto width = Window::width(own, run.uniforms);
  if constexpr (decltype(width)(-1) > 0) {
    const auto position = uint64_t(Window::position(own, run.uniforms));
    const auto least = int64_t(position - lesser(width - 1, position ^ uint64_t{1} << 63));
    return
        [&run, least](const Row& other) { return Window::position(other, run.uniforms) >= least; };
  } else {
    return [&run, own](const Row& other) { return reaches(run, own, other); };
  }
}

/// Whether a row may follow another in a segment.
template <class Op, class Row>
SCANJIT_INLINE bool are_in_order(const Run<Op>& run, const Row& before, const Row& own) {
  if constexpr (Op::Window::kMeasured)
    return Op::Window::position(before, run.uniforms) <= Op::Window::position(own, run.uniforms);
  return true;
}

/// One segment's rows at a time, by their numbers in scan order. The offsets have been validated.
template <class Op>
class SegmentRows {
 public:
  using Row = typename Op::Row;
  using State = typename Op::State;
  using Window = typename Op::Window;

  SCANJIT_INLINE explicit SegmentRows(const Run<Op>& run) : run_(run), cursor_(run.problem, 0) {}

  /// Turns to the segment that holds `row`.
  void find(int64_t row) {
    if (row >= begin_ && row < end_) return;
    const auto [number, begin, end] =
        run_.problem.segments.count == 1
            ? FoundSegment{0, 0, total_rows(run_)}
            : find_segment(run_.problem, row, end_ == 0 ? -1 : segment_);
    segment_ = number;
    begin_ = begin;
    end_ = end;
    cursor_.enter(segment_);
  }

  [[nodiscard]] int64_t segment() const { return segment_; }
  [[nodiscard]] int64_t begin() const { return begin_; }
  [[nodiscard]] int64_t end() const { return end_; }
  SCANJIT_INLINE Row operator[](int64_t row) const { return run_.columns.load(cursor_.at(row)); }
  SCANJIT_INLINE void store(int64_t row, const typename Op::Output& output) const {
    run_.columns.store(cursor_.at(row), output);
  }

  /// A row of any segment.
  SCANJIT_INLINE Row anywhere(int64_t row) {
    if constexpr (Op::kMapped) find(row);
    return (*this)[row];
  }

  /// The first row of the window of `row`. The nearer `guess` is, the shorter a search.
  [[nodiscard]] SCANJIT_INLINE int64_t start_of(int64_t row, const Row& own, int64_t guess) const {
    if constexpr (Window::kMeasured) {
      return search(row, own, lesser(greater(guess, begin_), row));
    } else {
      return greater(row - Window::width(own, run_.uniforms) + 1, begin_);
    }
  }

  /// The state after the rows from `from` up to `to`, from the one before them.
  [[nodiscard]] State loop(State state, int64_t from, int64_t to) const {
#pragma unroll 1
    for (int64_t row = from; row < to; ++row) state = Op::step(state, (*this)[row], run_.uniforms);
    return state;
  }

  /// A lag's outputs are those of the first row of a full window.
  SCANJIT_INLINE void shift(int64_t row) const {
    const int64_t width = Window::width((*this)[row], run_.uniforms);
    if (width <= 0) run_.problem.report->fault = Fault::BadLag;
    const bool is_full = width > 0 && row - begin_ >= width - 1;
    store(row, is_full ? Op::emit({}, {}, (*this)[row - width + 1], run_.uniforms)
                       : typename Op::Output{});
  }

 private:
  // Steps that double close in on it from the guess.
  [[nodiscard]] int64_t search(int64_t row, const Row& own, int64_t guess) const {
    int64_t low = begin_;
    int64_t high = row;
    for (int64_t probe = lesser(guess, row - 1), step = 1; low < high; step *= 2) {
      if (probe < low || probe >= high) probe = (low + high) >> 1, step = 0;
      if (reaches(run_, own, (*this)[probe])) {
        high = probe;
        probe -= step;
      } else {
        low = probe + 1;
        probe += step;
      }
    }
    return low;
  }

  const Run<Op>& run_;
  typename Op::Cursor cursor_;
  int64_t segment_ = 0;
  int64_t begin_ = 0;
  int64_t end_ = 0;
};

/// The maps of whole leaves of rows, whatever segments those are in. A window uses only nodes that
/// lie inside it, so nothing is ever taken away, and nothing crosses a head.
template <class Op, int kLeafRows>
class MapTree {
 public:
  using Map = typename Op::Window::Map;

  explicit MapTree(const Run<Op>& run) : run_(run), leaves_(total_rows(run) / kLeafRows) {}

  [[nodiscard]] int64_t size(int level) const { return leaves_ >> level; }
  [[nodiscard]] Map& node(int level, int64_t index) const {
    return static_cast<Map*>(run_.problem.tree)[2 * leaves_ - (2 * leaves_ >> level) + index];
  }
  /// A GPU has room there for a map of each tile.
  [[nodiscard]] Map& after_nodes(int64_t index) const { return node(0, 2 * leaves_ + index); }

  /// Of the leaves from `from` up to `to`, of which there is at least one.
  [[nodiscard]] Map over(int64_t from, int64_t to) const {
    const auto take = [&] {
      const int aligned = int(op::countr_zero(uint64_t(from)));
      const int fitting = 63 - int(op::countl_zero(uint64_t(to - from)));
      const int level = lesser(lesser(aligned, fitting), run_.problem.tree_levels - 1);
      const Map map = node(level, from >> level);
      from += int64_t{1} << level;
      return map;
    };
    Map map = take();
#pragma unroll 1
    while (from < to) map = Op::Window::compose(map, take(), run_.uniforms);
    return map;
  }

 private:
  const Run<Op>& run_;
  int64_t leaves_;
};

}  // namespace scanjit::kernel
