// Windows, one row at a time. The rows whose windows hold some row, the pivot, make a run. One pass
// goes back from the pivot, and finds the state there from each of their starts. Another goes
// forward, and applies the map from the pivot to each row (van Herk; Gil and Werman).
#pragma once

#include "templates/cpu/checkpoint.hpp"
#include "templates/cpu/lanes.hpp"
#include "templates/placement/windows.hpp"

namespace scanjit::kernel {

/// Going backwards, each row may round off against an outlier that the loop meets only after it. So
/// a map is made afresh from each block of this many rows, and a run has at most this many blocks.
inline constexpr int kBackwardBlock = 48;

/// The map of the rows from `from` up to `to`, of which there is at least one.
template <int kLeafRows, class Op>
SCANJIT_INLINE auto map_of(const Run<Op>& run, const SegmentRows<Op>& rows, int64_t from,
                           int64_t to) {
  using Window = typename Op::Window;
  auto map = Window::encode(rows[from++], run.uniforms);
  const auto extend_to = [&](int64_t end) {
#pragma unroll 1
    for (; from < end; ++from)
      map = Window::compose(map, Window::encode(rows[from], run.uniforms), run.uniforms);
  };
  const int64_t first_leaf = divide_up<int64_t>(from, kLeafRows);
  const int64_t last_leaf = to / kLeafRows;
  if (first_leaf < last_leaf && run.problem.tree != nullptr) {
    extend_to(first_leaf * kLeafRows);
    map =
        Window::compose(map, MapTree<Op, kLeafRows>(run).over(first_leaf, last_leaf), run.uniforms);
    from = last_leaf * kLeafRows;
  }
  extend_to(to);
  return map;
}

template <class Op, int kRows>
struct SliderRoom {
  int64_t starts[Op::Window::kMeasured ? kRows : 1];
  typename Op::State at_pivot[Op::Window::kHasMaps ? kRows : 1];  // From each start of a run.
};

/// One segment's rows of one tile.
template <class Op, int kLeafRows>
class Slider {
 public:
  static constexpr int kRows = kChunks * kLeafRows;
  using Room = SliderRoom<Op, kRows>;
  using State = typename Op::State;
  using Row = typename Op::Row;
  using Window = typename Op::Window;

  SCANJIT_INLINE Slider(const Run<Op>& run, const SegmentRows<Op>& rows, Room& room, int64_t from,
                        int64_t to)
      : run_(run), rows_(rows), room_(room), from_(from), to_(to) {}

  SCANJIT_INLINE void slide() {
    if constexpr (Window::kMeasured) {
      if (!are_ordered()) {
        __atomic_store_n(reinterpret_cast<uint8_t*>(&run_.problem.report->fault),
                         uint8_t(Fault::Unordered), __ATOMIC_RELAXED);
        return;
      }
      find_starts();
    }
    for (int64_t row = from_; row < to_;) {
      if constexpr (Window::kHasMaps) {
        if (start_of(row) < row) {
          row = run_by_maps(row);
          continue;
        }
      }
      row = run_as_loop(row);
    }
  }

 private:
  static constexpr int kMostStarts = lesser(kRows, kBackwardBlock* kBackwardBlock);

  // As in a merge, each turn moves either the start or the row. A branch would often be wrong, and
  // one merge alone would wait for its loads, so each quarter of the rows has its own.
  SCANJIT_INLINE void find_starts() {
    constexpr int kParts = 4;
    const int64_t share = (to_ - from_) / kParts;
    int64_t row[kParts];
    int64_t start[kParts];
    const auto end = [&](int part) { return part + 1 < kParts ? from_ + (part + 1) * share : to_; };
    const auto turn = [&](int part) __attribute__((always_inline)) {
      const bool found =
          (start[part] == row[part]) | reaches(run_, rows_[row[part]], rows_[start[part]]);
      room_.starts[row[part] - from_] = start[part];
      row[part] += found;
      start[part] += !found;
    };
    const auto fewest_left = [&] {
      return lesser(lesser(end(0) - row[0], end(1) - row[1]),
                    lesser(end(2) - row[2], end(3) - row[3]));
    };
#pragma unroll
    for (int part = 0; part < kParts; ++part) {
      row[part] = from_ + part * share;
      start[part] =
          rows_.start_of(row[part], rows_[row[part]], part > 0 ? start[part - 1] + share : from_);
    }
    for (int64_t turns = fewest_left(); turns > 0; turns = fewest_left()) {
      for (; turns > 0; --turns) turn(0), turn(1), turn(2), turn(3);
    }
#pragma unroll
    for (int part = 0; part < kParts; ++part) {
      while (row[part] < end(part)) turn(part);
    }
  }

  [[nodiscard]] SCANJIT_INLINE bool are_ordered() const {
    bool ordered = true;
    for (int64_t row = from_; row < to_; ++row)
      ordered &= are_in_order(run_, rows_[greater(row - 1, rows_.begin())], rows_[row]);
    return ordered;
  }

  [[nodiscard]] SCANJIT_INLINE int64_t start_of(int64_t row) const {
    if constexpr (Window::kMeasured) return room_.starts[row - from_];
    return rows_.start_of(row, rows_[from_], 0);
  }

  // The end of the rows from `pivot` on whose windows start before it, as far as there is room.
  [[nodiscard]] SCANJIT_INLINE int64_t end_of_run(int64_t pivot) const {
    if constexpr (Window::kMeasured) {
      int64_t end = pivot + 1;
      const int64_t earliest = start_of(pivot);
      const auto room = uint64_t(lesser<int64_t>(pivot - earliest, kMostStarts));
      while (end < to_ && uint64_t(start_of(end) - earliest) < room) ++end;
      return end;
    } else {
      return pivot + lesser(Window::width(rows_[from_], run_.uniforms) - 1,
                            lesser<int64_t>(to_ - pivot, kMostStarts));
    }
  }

  // The rows from `row` on that share its start.
  SCANJIT_INLINE int64_t run_as_loop(int64_t row) const {
    const int64_t start = start_of(row);
    State state = start < row ? before(row) : State{};
    do {
      rows_.store(row, run_row<Op>(state, rows_[row], row == start, run_.uniforms));
    } while (++row < to_ && start_of(row) == start);
    return row;
  }

  [[nodiscard]] SCANJIT_INLINE State before(int64_t row) const {
    const int64_t start = start_of(row);
    count_rows<Op>(run_.problem, row - start);
    return rows_.loop(Op::start(rows_[start], run_.uniforms), start + 1, row);
  }

  [[nodiscard]] SCANJIT_INLINE auto encode(int64_t row) const {
    return Window::encode(rows_[row], run_.uniforms);
  }

  SCANJIT_INLINE void look_back(int64_t pivot, int64_t earliest, int64_t start) const {
    State state = Op::start(rows_[start], run_.uniforms);
    auto from_start = encode(start);
    if (start + 1 < pivot) {
      const auto rest = map_of<kLeafRows>(run_, rows_, start + 1, pivot);
      state = Window::decode(rest, state, run_.uniforms);
      from_start = Window::compose(from_start, rest, run_.uniforms);
    }
    room_.at_pivot[start - earliest] = state;
    while (start > earliest) {
      const auto later = from_start;
      const auto take = [&]() __attribute__((always_inline)) {
        const Row own = rows_[--start];
        room_.at_pivot[start - earliest] =
            Window::decode(from_start, Op::start(own, run_.uniforms), run_.uniforms);
        const auto map = Window::encode(own, run_.uniforms);
        from_start = Window::compose(map, from_start, run_.uniforms);
        return map;
      };
      if (start - earliest <= kBackwardBlock) {
        while (start > earliest) take();
        return;
      }
      auto block = take();
      for (int row = 1; row < kBackwardBlock; ++row)
        block = Window::compose(take(), block, run_.uniforms);
      from_start = Window::compose(block, later, run_.uniforms);
    }
  }

  SCANJIT_INLINE int64_t run_by_maps(int64_t pivot) const {
    const int64_t end = end_of_run(pivot);
    const int64_t earliest = start_of(pivot);
    int64_t latest = earliest;
    for (int64_t row = Window::kMeasured ? pivot : end - 1; row < end; ++row)
      latest = greater(latest, start_of(row));
    look_back(pivot, earliest, latest);
    const auto finish = [&](int64_t row, const Row& own,
                            State state) __attribute__((always_inline)) {
      if (__builtin_expect(Window::doubts(state, run_.uniforms), 0)) state = before(row);
      rows_.store(row, run_row<Op>(state, own, Known<false>{}, run_.uniforms));
    };
    auto from_pivot = encode(pivot);
    finish(pivot, rows_[pivot], room_.at_pivot[0]);
    for (int64_t row = pivot + 1; row < end; ++row) {
      const Row own = rows_[row];
      finish(row, own,
             Window::decode(from_pivot, room_.at_pivot[start_of(row) - earliest], run_.uniforms));
      from_pivot = Window::compose(from_pivot, Window::encode(own, run_.uniforms), run_.uniforms);
    }
    return end;
  }

  const Run<Op>& run_;
  const SegmentRows<Op>& rows_;
  Room& room_;
  int64_t from_;
  int64_t to_;
};

}  // namespace scanjit::kernel
