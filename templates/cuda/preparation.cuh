// What has to be done before a run's tiles.
#pragma once

#include "templates/common/control.hpp"
#include "templates/cuda/grid.cuh"

namespace scanjit::kernel {

inline void clear_descriptors(const Problem& problem) {
  Grid::for_each(descriptors_per_level(problem.tiles) * problem.descriptor_words,
                 [&](int64_t i) { problem.descriptors[i] = 0; });
}

/// Finds each tile's segments, and clears what tiles add to.
inline void prepare_tiles(const Problem& problem) {
  Grid::for_each(problem.tiles + 1, [&](int64_t tile) {
    if (problem.marks != nullptr) problem.marks[tile] = 0;
    if (problem.line_tiles > 0) return;
    problem.first_segment[tile] = tile == problem.tiles
                                      ? problem.live_segments()
                                      : problem.first_from(tile * problem.tile_rows - problem.lead);
  });
  Grid::for_each(problem.pieces, [&](int64_t piece) { problem.piece_counts[piece] = 0; });
}

}  // namespace scanjit::kernel
