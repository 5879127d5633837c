// Builds the tree of maps. A lane has a node, and its warp makes the levels above those.
#pragma once

#include "templates/common/control.hpp"
#include "templates/cuda/window/middles.cuh"

namespace scanjit::kernel {

/// Gives the first `count` lanes the leaves from `first`. The warp takes 32 chunks at a time.
template <class Op, class Shape>
auto summarise_leaves(const Run<Op>& run, int64_t first, int count) {
  constexpr int kAtOnce = kLanes / Shape::kLeafChunks;
  using Window = typename Op::Window;
  using Staged = RowChunks<Op, Shape::kChunkRows, kLanes>;
  auto& staged = block_shared<Staged>();
  const int lane = lane_index();
  SegmentRows<Op> rows(run);
  typename Window::Map own{};
#pragma unroll 1
  for (int leaf = 0; leaf < count; leaf += kAtOnce) {
    const int64_t row = (first + leaf) * Shape::kLeafRows;
    if constexpr (Op::kMapped) rows.find(row);
    stage_rows<Shape::kChunkRows>(run, rows, {&staged}, {row}, [&](const auto& each) {
      return Window::encoded(each, run.uniforms);
    });
    sync_warp();
    const auto suffix = suffix_in_leaf<Op, Shape>(
        map_of<Op, Shape::kChunkRows>(staged, run.uniforms), run.uniforms);
    const auto whole =
        shuffle(typename Window::MapFields{}, suffix, (lane - leaf) * Shape::kLeafChunks);
    if (lane >= leaf) own = whole;
    sync_warp();
  }
  return own;
}

/// A block is one warp.
template <WindowOperator Op, class Shape>
void build_tree(const Run<Op>& run) {
  if (has_fault(run.problem)) return;
  const MapTree<Op, Shape::kLeafRows> tree(run);
  const int base = run.problem.tree_level;
  const int lane = lane_index();
  const int64_t first = block_index() * kLanes;
  const int count = int(lesser<int64_t>(tree.size(base) - first, kLanes));
  if (count <= 0) return;
  auto map = base == 0 ? summarise_leaves<Op, Shape>(run, first, count)
                       : tree.node(base, first + lesser(lane, count - 1));
#pragma unroll 1
  for (int up = 0; up <= kLevelsAtOnce; ++up) {
    if (lane % (1 << up) == 0 && lane + (1 << up) <= count)
      tree.node(base + up, (first + lane) >> up) = map;
    map = Op::Window::compose(map, shuffle(map, lane + (1 << up)), run.uniforms);
  }
}

}  // namespace scanjit::kernel
