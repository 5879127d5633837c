// The entries of a window on a CPU. A tile has a chunk for each lane, and a chunk is a leaf of the
// tree of maps.
#pragma once

#include "templates/cpu/window/lanes.hpp"
#include "templates/cpu/work_queue.hpp"

namespace scanjit::kernel {

/// Calls `visit(run, rows, from, to)` for each segment's share of each tile.
template <int kTileRows, class Op>
SCANJIT_INLINE void for_each_share(const Run<Op>& run, auto visit) {
  const int64_t total = run.problem.live_rows();
  const auto take_tile = [&](int64_t tile) {
    count_rows<Op>(run.problem, kTileRows);
    // No store can change these copies, so they stay in registers.
    const Columns<Op> columns = run.columns;
    const typename Op::Uniforms uniforms = run.uniforms;
    const Run<Op> own{run.problem, columns, uniforms};
    SegmentRows<Op> rows(own);
    const int64_t end = lesser((tile + 1) * kTileRows, total);
    for (int64_t from = tile * kTileRows; from < end; from = rows.end()) {
      rows.find(from);
      visit(own, rows, from, lesser(rows.end(), end));
    }
  };
  WorkQueue(run.problem).for_each(divide_up<int64_t>(total, kTileRows), take_tile);
}

template <WindowOperator Op, int kLeafRows>
void shift_rows(const Run<Op>& run) {
  for_each_share<kChunks * kLeafRows>(
      run, [](const Run<Op>&, const SegmentRows<Op>& rows, int64_t from, int64_t to) {
        for (int64_t row = from; row < to; ++row) rows.shift(row);
      });
}

template <WindowOperator Op, int kLeafRows>
void build_tree(const Run<Op>& run, TransposedTile<Op, kLeafRows>& staged) {
  static_assert(1 << kLevelsAtOnce == kChunks);
  const MapTree<Op, kLeafRows> tree(run);
  const int base = run.problem.tree_level;
  const auto build_lot = [&](int64_t lot) {
    const int64_t first = lot * kChunks;
    const int64_t count = lesser<int64_t>(tree.size(base) - first, kChunks);
    if (base == 0) {
      count_rows<Op>(run.problem, staged.kRows);
      staged.load(
          run, Span().moved(run.problem.segments, first * kLeafRows, (first + count) * kLeafRows));
      const Span next{(first + kChunks) * kLeafRows, run.problem.live_rows()};
      ChunkMaps<Op> maps;
      summarise_chunks<Op>(staged.rows, kLeafRows, maps, run.uniforms,
                           staged.look_ahead(run, next, /*writes=*/false));
      for (int i = 0; i < count; ++i) tree.node(0, first + i) = maps.get(i);
    }
    for (int up = 1; up <= kLevelsAtOnce; ++up) {
      for (int64_t i = first >> up; i < (first + count) >> up; ++i) {
        tree.node(base + up, i) = Op::Window::compose(
            tree.node(base + up - 1, 2 * i), tree.node(base + up - 1, 2 * i + 1), run.uniforms);
      }
    }
  };
  WorkQueue(run.problem).for_each(divide_up<int64_t>(tree.size(base), kChunks), build_lot);
}

template <class Op, int kLeafRows,
          bool kInLanes = Op::Window::kHasMaps && !Op::Window::kMeasured && Op::kVectorises>
struct WindowRoom {
  typename Slider<Op, kLeafRows>::Room slider;

  bool slide_in_lanes(const Run<Op>& /*run*/, int64_t /*from*/, int64_t /*to*/) { return false; }
};

template <class Op, int kLeafRows>
struct WindowRoom<Op, kLeafRows, true> {
  typename Slider<Op, kLeafRows>::Room slider;
  WindowLanes<Op, kLeafRows> lanes;

  /// Says whether those rows could run so.
  bool slide_in_lanes(const Run<Op>& run, int64_t from, int64_t to) {
    if (to - from < kChunks * kLeafRows) return false;
    SegmentRows<Op> rows(run);
    rows.find(from);
    const int64_t back = Op::Window::width(rows[from], run.uniforms) - 1;
    if (back == 0 || from - back < rows.begin()) return false;
    lanes.slide(run, rows, {from, to, rows.segment()}, back);
    return true;
  }
};

template <WindowOperator Op, int kLeafRows>
void slide_windows(const Run<Op>& run, WindowRoom<Op, kLeafRows>& room) {
  for_each_share<kChunks * kLeafRows>(
      run, [&](const Run<Op>& own, const SegmentRows<Op>& rows, int64_t from, int64_t to) {
        if (!room.slide_in_lanes(run, from, to))
          Slider<Op, kLeafRows>(own, rows, room.slider, from, to).slide();
      });
}

}  // namespace scanjit::kernel
