// Builds the tree of maps. A lane has a node, and its warp makes the levels above those.
#pragma once

#include "templates/common/control.hpp"
#include "templates/cuda/window/staged.cuh"

namespace scanjit::kernel {

/// A block is one warp.
template <WindowOperator Op, int kLeafRows>
void build_tree(const Run<Op>& run) {
  if (has_fault(run.problem)) return;
  using Window = typename Op::Window;
  const MapTree<Op, kLeafRows> tree(run);
  const int base = run.problem.tree_level;
  const int lane = lane_index();
  const int64_t first = block_index() * kLanes;
  const int count = int(lesser<int64_t>(tree.size(base) - first, kLanes));
  if (count <= 0) return;
  typename Window::Map map{};
  if (base == 0) {
    auto& staged = block_shared<Chunked<typename Op::Row, kLeafRows>>();
    SegmentRows<Op> rows(run);
    stage_rows(run, rows, first * kLeafRows, staged);
    sync_warp();
    const auto* own = staged.of_lane();
    if (lane < count) map = Window::encode(own[0], run.uniforms);
#pragma unroll 4
    for (int row = 1; lane < count && row < kLeafRows; ++row)
      map = Window::compose(map, Window::encode(own[row], run.uniforms), run.uniforms);
  } else if (lane < count) {
    map = tree.node(base, first + lane);
  }
#pragma unroll 1
  for (int up = 0; up <= kLevelsAtOnce; ++up) {
    if (lane % (1 << up) == 0 && lane + (1 << up) <= count)
      tree.node(base + up, (first + lane) >> up) = map;
    map = Window::compose(map, shuffle(map, lane + (1 << up)), run.uniforms);
  }
}

}  // namespace scanjit::kernel
