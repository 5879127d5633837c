// Windows on a CPU. The rows whose windows hold some row, the pivot, make a run. One pass goes back
// from the pivot, and finds the state there from each of their starts. Another goes forward, and
// applies the map from the pivot to each row (van Herk; Gil and Werman).
#pragma once

#include "templates/cpu/work_queue.hpp"
#include "templates/placement/windows.hpp"

namespace scanjit::kernel {

inline constexpr int kWindowTileRows = 1 << 13;

/// Calls `visit(rows, from, to)` for each segment's share of each tile.
template <class Op>
SCANJIT_INLINE void for_each_share(const Run<Op>& run, auto visit) {
  const int64_t total = run.problem.live_rows();
  const auto take_tile = [&](int64_t tile) {
    count_rows<Op>(run.problem, kWindowTileRows);
    // No store can change these copies, so they stay in registers.
    const Columns<Op> columns = run.columns;
    const typename Op::Uniforms uniforms = run.uniforms;
    const Run<Op> own{run.problem, columns, uniforms};
    SegmentRows<Op> rows(own);
    const int64_t end = lesser((tile + 1) * kWindowTileRows, total);
    for (int64_t from = tile * kWindowTileRows; from < end; from = rows.end()) {
      rows.find(from);
      visit(own, rows, from, lesser(rows.end(), end));
    }
  };
  WorkQueue(run.problem).for_each(divide_up<int64_t>(total, kWindowTileRows), take_tile, 1);
}

template <WindowOperator Op>
void shift_rows(const Run<Op>& run) {
  for_each_share(run, [](const Run<Op>&, const SegmentRows<Op>& rows, int64_t from, int64_t to) {
    for (int64_t row = from; row < to; ++row) rows.shift(row);
  });
}

template <WindowOperator Op, int kLeafRows>
void build_tree(const Run<Op>& run) {
  using Window = typename Op::Window;
  const MapTree<Op, kLeafRows> tree(run);
  const int base = run.problem.tree_level;
  // Quarters side by side do not wait for each other's arithmetic.
  const auto leaf = [&](SegmentRows<Op>(&rows)[4], int64_t first) {
    const auto encode = [&](int quarter, int row) {
      return Window::encode(rows[quarter].anywhere(first + quarter * (kLeafRows / 4) + row),
                            run.uniforms);
    };
    typename Window::Map maps[] = {encode(0, 0), encode(1, 0), encode(2, 0), encode(3, 0)};
    for (int row = 1; row < kLeafRows / 4; ++row) {
#pragma unroll
      for (int i = 0; i < 4; ++i) maps[i] = Window::compose(maps[i], encode(i, row), run.uniforms);
    }
    for (int i = 1; i < 4; ++i) maps[0] = Window::compose(maps[0], maps[i], run.uniforms);
    return maps[0];
  };
  WorkQueue(run.problem)
      .for_each(divide_up<int64_t>(tree.size(base), kLeavesAtOnce), [&](int64_t lot) {
        count_rows<Op>(run.problem, kLeavesAtOnce * kLeafRows);
        const SegmentRows<Op> fresh(run);
        SegmentRows<Op> rows[] = {fresh, fresh, fresh, fresh};
        for (int up = base == 0 ? 0 : 1; up <= kLevelsAtOnce; ++up) {
          const int level = base + up;
          const int64_t end = lesser((lot + 1) * kLeavesAtOnce >> up, tree.size(level));
          for (int64_t i = lot * kLeavesAtOnce >> up; i < end; ++i) {
            tree.node(level, i) =
                level == 0 ? leaf(rows, i * kLeafRows)
                           : Window::compose(tree.node(level - 1, 2 * i),
                                             tree.node(level - 1, 2 * i + 1), run.uniforms);
          }
        }
      });
}

template <class Op>
struct WindowRoom {
  int64_t starts[Op::Window::kMeasured ? kWindowTileRows : 1];
  typename Op::State at_pivot[Op::Window::kHasMaps ? kWindowTileRows : 1];
};

/// One segment's rows of one tile.
template <class Op, int kLeafRows>
class Slider {
 public:
  using State = typename Op::State;
  using Row = typename Op::Row;
  using Window = typename Op::Window;

  SCANJIT_INLINE Slider(const Run<Op>& run, const SegmentRows<Op>& rows, WindowRoom<Op>& room,
                        int64_t from, int64_t to)
      : run_(run), rows_(rows), room_(room), from_(from), to_(to) {}

  SCANJIT_INLINE void slide() {
    if constexpr (Window::kMeasured) find_starts();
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
  SCANJIT_INLINE void find_starts() {
    int64_t start = rows_.start_of(from_, rows_[from_], from_);
    bool ordered = true;
    for (int64_t row = from_; row < to_; ++row) {
      const Row own = rows_[row];
      ordered &= rows_.is_ordered(row, own);
      while (start < row && !rows_.reaches(own, start)) ++start;
      room_.starts[row - from_] = start;
    }
    if (!ordered)
      __atomic_store_n(reinterpret_cast<uint8_t*>(&run_.problem.report->fault),
                       uint8_t(Fault::Unordered), __ATOMIC_RELAXED);
  }

  [[nodiscard]] SCANJIT_INLINE int64_t start_of(int64_t row) const {
    if constexpr (Window::kMeasured) return room_.starts[row - from_];
    return rows_.start_of(row, rows_[from_], 0);
  }

  // The end of the rows from `pivot` on whose windows start before it.
  [[nodiscard]] SCANJIT_INLINE int64_t end_of_run(int64_t pivot) const {
    if constexpr (Window::kMeasured) {
      int64_t end = pivot + 1;
      while (end < to_ && start_of(end) < pivot) ++end;
      return end;
    } else {
      return pivot + lesser(Window::width(rows_[from_], run_.uniforms) - 1, to_ - pivot);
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

  // Of at least one row.
  [[nodiscard]] SCANJIT_INLINE auto map_of(int64_t from, int64_t to) const {
    auto map = encode(from++);
    const int64_t last_leaf = to / kLeafRows;
    while (from < to) {
      if (from % kLeafRows == 0 && from / kLeafRows < last_leaf && run_.problem.tree != nullptr) {
        const MapTree<Op, kLeafRows> tree(run_);
        map = Window::compose(map, tree.over(from / kLeafRows, last_leaf), run_.uniforms);
        from = last_leaf * kLeafRows;
      } else {
        map = Window::compose(map, encode(from++), run_.uniforms);
      }
    }
    return map;
  }

  SCANJIT_INLINE void look_back(int64_t pivot, int64_t end) const {
    int64_t start = start_of(end - 1);
    State state = Op::start(rows_[start], run_.uniforms);
    auto from_start = encode(start);
    if (start + 1 < pivot) {
      const auto rest = map_of(start + 1, pivot);
      state = Window::decode(rest, state, run_.uniforms);
      from_start = Window::compose(from_start, rest, run_.uniforms);
    }
    const auto step_back = [&]() __attribute__((always_inline)) {
      const Row own = rows_[--start];
      state = Window::decode(from_start, Op::start(own, run_.uniforms), run_.uniforms);
      from_start = Window::compose(Window::encode(own, run_.uniforms), from_start, run_.uniforms);
    };
    int64_t at = end - 1 - pivot;
    room_.at_pivot[at--] = state;
    if constexpr (!Window::kMeasured) {
      for (const int64_t earliest = start_of(pivot); start > earliest; room_.at_pivot[at--] = state)
        step_back();
    }
    for (; at >= 0; room_.at_pivot[at--] = state) {
      while (Window::kMeasured && start > start_of(pivot + at)) step_back();
    }
  }

  SCANJIT_INLINE int64_t run_by_maps(int64_t pivot) const {
    const int64_t end = end_of_run(pivot);
    look_back(pivot, end);
    const auto finish = [&](int64_t row, const Row& own,
                            State state) __attribute__((always_inline)) {
      if (__builtin_expect(Window::doubts(state, run_.uniforms), 0)) state = before(row);
      rows_.store(row, run_row<Op>(state, own, Known<false>{}, run_.uniforms));
    };
    auto from_pivot = encode(pivot);
    finish(pivot, rows_[pivot], room_.at_pivot[0]);
    for (int64_t row = pivot + 1; row < end; ++row) {
      const Row own = rows_[row];
      finish(row, own, Window::decode(from_pivot, room_.at_pivot[row - pivot], run_.uniforms));
      from_pivot = Window::compose(from_pivot, Window::encode(own, run_.uniforms), run_.uniforms);
    }
    return end;
  }

  const Run<Op>& run_;
  const SegmentRows<Op>& rows_;
  WindowRoom<Op>& room_;
  int64_t from_;
  int64_t to_;
};

template <WindowOperator Op, int kLeafRows>
void slide_windows(const Run<Op>& run, WindowRoom<Op>& room) {
  for_each_share(run,
                 [&](const Run<Op>& own, const SegmentRows<Op>& rows, int64_t from, int64_t to) {
                   Slider<Op, kLeafRows>(own, rows, room, from, to).slide();
                 });
}

}  // namespace scanjit::kernel
