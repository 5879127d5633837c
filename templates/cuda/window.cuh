// Windows on a GPU. A lane has a row, so loads and stores coalesce, and a warp's 32 rows are a leaf
// of the tree of maps. The rows of a window between its first and its last are the end of one leaf,
// some whole leaves, and the start of the warp's own.
#pragma once

#include "templates/common/control.hpp"
#include "templates/cuda/grid.cuh"
#include "templates/cuda/warp.cuh"
#include "templates/placement/windows.hpp"

namespace scanjit::kernel {

/// Calls `visit` in every lane, with each of the first `count` numbers that falls to this warp.
template <class Visit>
void for_each_lot(int64_t count, Visit visit) {
#pragma unroll 1
  for (int64_t lot = grid_index() / kLanes; lot < count; lot += grid_size() / kLanes) visit(lot);
}

/// Each lane gets the map of its own row and those of all lanes above.
template <class Op>
auto compose_upwards(typename Op::Window::Map map, const Run<Op>& run) {
#pragma unroll
  for (int distance = 1; distance < kLanes; distance *= 2) {
    const auto later = shuffle(map, lane_index() + distance);
    if (lane_index() + distance < kLanes) map = Op::Window::compose(map, later, run.uniforms);
  }
  return map;
}

template <WindowOperator Op>
void shift_rows(const Run<Op>& run) {
  if (has_fault(run.problem)) return;
  SegmentRows<Op> rows(run);
  Grid::for_each(run.problem.live_rows(), [&](int64_t row) {
    rows.find(row);
    rows.shift(row);
  });
}

template <WindowOperator Op>
void build_tree(const Run<Op>& run) {
  if (has_fault(run.problem)) return;
  using Window = typename Op::Window;
  const MapTree<Op, kLanes> tree(run);
  const int base = run.problem.tree_level;
  const int lane = lane_index();
  SegmentRows<Op> rows(run);
  for_each_lot(divide_up<int64_t>(tree.size(base), kLanes), [&](int64_t lot) {
    const int count = int(lesser<int64_t>(tree.size(base) - lot * kLanes, kLanes));
    typename Window::Map map{};
    if (base > 0 && lane < count) map = tree.node(base, lot * kLanes + lane);
#pragma unroll 2
    for (int leaf = 0; base == 0 && leaf < count; ++leaf) {
      const auto row = rows.anywhere((lot * kLanes + leaf) * kLanes + lane);
      const auto whole = shuffle(compose_upwards(Window::encode(row, run.uniforms), run), 0);
      if (lane == leaf) map = whole;
    }
#pragma unroll 1
    for (int up = 0; up <= kLevelsAtOnce; ++up) {
      if (lane % (1 << up) == 0 && lane + (1 << up) <= count)
        tree.node(base + up, (lot * kLanes + lane) >> up) = map;
      map = Window::compose(map, shuffle(map, lane + (1 << up)), run.uniforms);
    }
  });
}

/// What maps do for a warp, over a lot of leaves.
template <class Op>
class LeafMaps {
 public:
  using Window = typename Op::Window;
  using Map = typename Window::Map;

  /// Each lane fetches, for one leaf of the lot, the whole leaves that most of its windows have.
  LeafMaps(const Run<Op>& run, int64_t lot) : run_(run), tree_(run), earlier_rows_(run) {
    const int64_t leaf = lot * kLanes + lane_index();
    const int64_t row = leaf * kLanes;
    if (row >= run.problem.live_rows()) return;
    earlier_rows_.find(row);
    first_start_ = earlier_rows_.start_of(row, earlier_rows_[row], row);
    if (shared_from(first_start_) < leaf) shared_ = tree_.over(shared_from(first_start_), leaf);
  }

  /// Where the window of a leaf's first row starts.
  [[nodiscard]] int64_t first_start(int64_t leaf) const {
    return shuffle(first_start_, int(leaf % kLanes));
  }

  /// Applies the rows from `from` up to each lane's own. Every lane calls this.
  void apply(typename Op::State& state, int64_t from, int64_t leaf, const typename Op::Row& own) {
    const int64_t first = leaf * kLanes;
    const int recent = int(first + lane_index() - greater(from, first));
    Map map = of_recent(Window::encode(own, run_.uniforms), recent, ballot(from > first) != 0);
    const int64_t shared_leaf = shared_from(first_start(leaf));
    const Map shared = shuffle(shared_, int(leaf % kLanes));
#pragma unroll 1
    for (uint32_t pending = ballot(from < first); pending != 0;) {
      const int64_t earlier = shuffle(from, lowest_lane(pending)) / kLanes;
      Map before = shuffle(ends_of(earlier), int(from % kLanes));
      const int64_t next = earlier + 1;
      if (shared_leaf < leaf && (next == shared_leaf || next + 1 == shared_leaf)) {
        if (next < shared_leaf) before = compose(before, tree_.node(0, next));
        before = compose(before, shared);
      } else if (next < leaf) {
        before = compose(before, tree_.over(next, leaf));
      }
      const bool is_own = from / kLanes == earlier;
      if (is_own) map = recent > 0 ? compose(before, map) : before;
      pending &= ~ballot(is_own);
    }
    if (from < first + lane_index()) state = Window::decode(map, state, run_.uniforms);
  }

 private:
  // The windows of one leaf mostly start in two.
  static int64_t shared_from(int64_t first_start) { return (first_start + 1) / kLanes + 2; }

  [[nodiscard]] Map compose(const Map& first, const Map& then) const {
    return Window::compose(first, then, run_.uniforms);
  }

  // The map of the `count` lanes below each one. Unless `any_count`, that is all of them.
  [[nodiscard]] Map of_recent(Map run, int count, bool any_count) const {
    const int lane = lane_index();
    Map taken = run;
#pragma unroll
    for (int length = 1; length < kLanes; length *= 2) {
      if (any_count) {
        const int done = count & (length - 1);
        const Map piece = shuffle(run, lane - 1 - done);
        if ((count & length) != 0) taken = done > 0 ? compose(piece, taken) : piece;
      }
      const Map earlier = shuffle(run, lane - length);
      if (lane >= length) run = compose(earlier, run);
    }
    return any_count ? taken : shuffle(run, lane - 1);
  }

  // For each lane, the map from its row of a leaf to the end. The next windows often want it again.
  const Map& ends_of(int64_t leaf) {
    if (leaf != ends_leaf_) {
      const auto row = earlier_rows_.anywhere(leaf * kLanes + lane_index());
      ends_ = compose_upwards(Window::encode(row, run_.uniforms), run_);
      ends_leaf_ = leaf;
    }
    return ends_;
  }

  const Run<Op>& run_;
  MapTree<Op, kLanes> tree_;
  SegmentRows<Op> earlier_rows_;
  int64_t first_start_ = 0;
  Map shared_{};
  Map ends_{};
  int64_t ends_leaf_ = -1;
};

/// Stands in where every window runs as the loop.
template <class Op>
struct NoMaps {
  NoMaps(const Run<Op>& /*run*/, int64_t /*lot*/) {}
};

template <WindowOperator Op>
void slide_windows(const Run<Op>& run) {
  if (has_fault(run.problem)) return;
  using Window = typename Op::Window;
  const int64_t total = run.problem.live_rows();
  const int64_t leaves = divide_up<int64_t>(total, kLanes);
  SegmentRows<Op> rows(run);
  bool ordered = true;
  for_each_lot(divide_up<int64_t>(leaves, kLanes), [&](int64_t lot) {
    auto maps = [&] {
      if constexpr (Window::kHasMaps) {
        return LeafMaps<Op>(run, lot);
      } else {
        return NoMaps<Op>(run, lot);
      }
    }();
    int64_t start = lot * kLanes * kLanes;
#pragma unroll 1
    for (int64_t leaf = lot * kLanes; leaf < lesser((lot + 1) * kLanes, leaves); ++leaf) {
      const bool exists = leaf * kLanes + lane_index() < total;
      const int64_t row = lesser(leaf * kLanes + lane_index(), total - 1);
      rows.find(row);
      const auto own = rows[row];
      ordered &= rows.is_ordered(row, own);
      if constexpr (Window::kHasMaps && Window::kMeasured)
        start = maps.first_start(leaf) + lane_index() - kLanes;
      start = rows.start_of(row, own, start + kLanes);
      auto state = Op::start(rows[start], run.uniforms);
      bool loops = true;
      if constexpr (Window::kHasMaps) {
        maps.apply(state, start + 1, leaf, own);
        loops = Window::doubts(state, run.uniforms);
      }
      if (loops) state = rows.loop(Op::start(rows[start], run.uniforms), start + 1, row);
      if (exists) rows.store(row, run_row<Op>(state, own, row == start, run.uniforms));
    }
  });
  if (!ordered) run.problem.report->fault = Fault::Unordered;
}

}  // namespace scanjit::kernel
