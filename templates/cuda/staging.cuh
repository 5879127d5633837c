// Brings a tile's rows and heads into shared memory.
#pragma once

#include "templates/cuda/chunk.cuh"
#include "templates/cuda/heads.cuh"
#include "templates/cuda/tile.cuh"

namespace scanjit::kernel {

/// It lives in shared memory. One thread begins the copies, and all clear the heads, before a
/// barrier.
template <class Op, class Shape>
struct Staging {
  using Geometry = typename Tile<Op, Shape>::Geometry;

  Copies copies;
  Heads<Shape> heads;

  /// Every thread calls this, and gets its own chunk, with what needs no carry of the state that is
  /// `entering` it. Heads in keys are added to `count`, if given. Loading fewer `kOffsets` at once
  /// is quicker to compile, and slower where segments are shorter than chunks.
  template <int kOffsets = 4>
  Chunk<Op, Shape> load(const Run<Op>& run, const Geometry& geometry, uint64_t* count,
                        typename Op::State& entering) {
    Tile<Op, Shape>(run.columns, geometry).load(copies);
    if constexpr (Geometry::kIsSpan && !Op::kKeyed)
      heads.template mark<kOffsets>(run.problem, geometry.tile(), geometry.base());
    const int rows_before = Op::kClocked ? geometry.rows_before_chunk() : 0;
    copies.await();
    sync_block();
    if constexpr (Op::kKeyed) {
      const uint32_t found = heads.template find<Op>(
          [](int row) { return *Tile<Op, Shape>::at(typename Op::Key{}, row); }, geometry.base(),
          geometry.size());
      if (count != nullptr && lane_index() == 0 && found > 0) add_to(count, found);
      sync_block();
    }
    const int first = geometry.chunk_first();
    const Chunk<Op, Shape> chunk({first}, heads_of_chunk(geometry), run.uniforms);
    entering = chunk.recall([&](int row) { return heads.at(first + row); }, rows_before);
    chunk.derive(entering);
    return chunk;
  }

 private:
  [[nodiscard]] uint64_t heads_of_chunk(const Geometry& geometry) const {
    if constexpr (Geometry::kIsSpan) {
      return heads.of_chunk(geometry.chunk_first());
    } else {
      return geometry.starts_segments() && lane_index() == 0;
    }
  }
};

}  // namespace scanjit::kernel
