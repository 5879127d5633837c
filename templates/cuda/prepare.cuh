// The small kernels that run before a scan. They know no operator, so all share one module.
#pragma once

#include "templates/cuda/grid.cuh"
#include "templates/cuda/heads.cuh"

namespace scanjit::kernel {

// A ticket that is past every tile, and stays so when each block has added one.
inline constexpr uint32_t kNoTiles = 1U << 31;

inline void stop_run(const Problem& problem) {
  reject_offsets(problem);
  problem.control->ticket = kNoTiles;
}

/// Finds each tile's segments, and empties the slots.
SCANJIT_KERNEL(kHelperThreads, 1) prepare(SCANJIT_ARGUMENT(Problem) problem) {
  const Segments& segments = problem.segments;
  for_each_index(problem.tiles, [&](int64_t tile) {
    problem.first_segment[tile] = tile == 0 ? 0 : segments.first_from(tile * problem.tile_rows);
  });
  for_each_index(slots_per_level(problem.tiles) * problem.slot_words,
                 [&](int64_t i) { problem.slots[i] = 0; });
  if (grid_index() == 0) {
    problem.first_segment[problem.tiles] = segments.count;
    *problem.control = {};
    if (!segments.cover(problem.rows)) stop_run(problem);
  }
}

/// A pass of its own over the offsets, for runs that must not start on bad ones.
SCANJIT_KERNEL(kHelperThreads, 1) validate(SCANJIT_ARGUMENT(Problem) problem) {
  const Segments& segments = problem.segments;
  for_each_index(segments.count, [&](int64_t segment) {
    if (segments.offset(segment) > segments.offset(segment + 1)) stop_run(problem);
  });
}

}  // namespace scanjit::kernel
