// What a tile of wide windows needs before it can stage its starts. Each step of that waits for
// memory, so a thread does it for each tile beforehand.
#pragma once

#include "templates/common/control.hpp"
#include "templates/cuda/grid.cuh"
#include "templates/cuda/window/staged.cuh"

namespace scanjit::kernel {

/// The rows after the starts that are staged from `from`, and before the tile at `first`.
template <class Op, class Shape>
struct Gap {
  const Run<Op>& run;
  int64_t from;
  int64_t first;

  [[nodiscard]] bool has_rows() const { return first - from > Shape::kStagedRows; }
  [[nodiscard]] auto map() const {
    return tree().over(from / Shape::kLeafRows + kWindowLeaves, first / Shape::kLeafRows);
  }
  [[nodiscard]] auto& kept_for(int64_t tile) const { return tree().after_nodes(tile); }
  [[nodiscard]] MapTree<Op, Shape::kLeafRows> tree() const {
    return MapTree<Op, Shape::kLeafRows>(run);
  }
};

template <WindowOperator Op, class Shape>
void bridge_tiles(const Run<Op>& run) {
  if (has_fault(run.problem)) return;
  SegmentRows<Op> rows(run);
  Grid::for_each(divide_up<int64_t>(total_rows(run), Shape::kTileRows), [&](int64_t tile) {
    const int64_t first = tile * Shape::kTileRows;
    const int64_t row = lesser(first + tile_shift<Shape>(run), total_rows(run) - 1);
    rows.find(row);
    const int64_t start = rows.start_of(row, rows[row], row);
    run.problem.tile_starts[tile] = start;
    const Gap<Op, Shape> gap{run, Shape::staged_from(start), first};
    if (gap.has_rows()) gap.kept_for(tile) = gap.map();
  });
}

}  // namespace scanjit::kernel
