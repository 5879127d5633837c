// Brings a tile's rows and heads into shared memory.
#pragma once

#include "templates/cuda/chunk.cuh"

namespace scanjit::kernel {

/// It lives in shared memory. One thread begins the copies, and all clear the heads, before a
/// barrier.
template <class Op, class Shape>
struct Staging {
  using Geometry = typename Tile<Op, Shape>::Geometry;

  Copies copies;
  Heads<Shape> heads;

  /// Every thread calls this, and gets its own chunk. Heads in keys are added to `count`, if given.
  Chunk<Op, Shape> load(const Run<Op>& run, const Geometry& geometry, uint64_t* count) {
    Tile<Op, Shape>(run.columns, geometry).load(copies);
    if constexpr (Geometry::kIsSpan && !Op::kKeyed)
      heads.mark(run.problem, geometry.tile(), geometry.base());
    copies.await();
    sync_block();
    if constexpr (Op::kKeyed) {
      const uint32_t found = heads.template find<Op>(Tile<Op, Shape>::rows(typename Op::Key{}),
                                                     geometry.base(), geometry.size());
      if (count != nullptr && lane_index() == 0 && found > 0) add_to(count, found);
      sync_block();
    }
    if constexpr (Geometry::kIsSpan) {
      return {geometry.chunk_first(), heads.of_chunk(geometry.chunk_first()), run.uniforms};
    } else {
      return {geometry.chunk_first(), geometry.starts_segments() && lane_index() == 0,
              run.uniforms};
    }
  }
};

}  // namespace scanjit::kernel
