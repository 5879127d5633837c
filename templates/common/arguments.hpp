// What the engine passes to a kernel. The engine includes this file too, so both see one layout.
#pragma once

#include "templates/common/segments.hpp"
#include "templates/common/types.hpp"

namespace scanjit::kernel {

/// Row `i` is at `data + i * stride` elements. An output that nobody wants has no data.
struct View {
  void* data;
  int64_t stride;
};

/// What the blocks or threads of one run tell each other. Starts as zeros.
struct Control {
  uint32_t ticket;       ///< The next tile that nobody has taken.
  uint32_t bad_offsets;  ///< Once set, later kernels do nothing.
  uint32_t seam_failed;
};

/// What a run tells the host. Starts as zeros.
struct Report {
  uint64_t repaired;
  uint32_t bad_offsets;
};

struct Problem {
  int64_t rows;
  int64_t tiles;
  int tile_rows;
  int slot_words;  ///< Over all levels.
  Segments segments;

  Control* control;
  Report* report;
  int64_t* first_segment;  ///< For each tile and one more: the first that starts in or after it.
  uint64_t* slots;         ///< Where tiles publish what later tiles need.
  uint32_t* failed_seams;  ///< A bit for each chunk, set if the seam at its end failed.
};

/// The size of a block in every GPU kernel that has no tile.
inline constexpr int kHelperThreads = 128;

/// Tiles pass their summaries on in groups of this many.
inline constexpr int kGroupTiles = 32;

/// A GPU run has a slot for each tile, and after those one for each group.
constexpr int64_t slots_per_level(int64_t tiles) {
  return tiles + divide_up<int64_t>(tiles, kGroupTiles);
}

}  // namespace scanjit::kernel
