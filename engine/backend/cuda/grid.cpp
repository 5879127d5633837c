// A scan has a block for each tile. The other kernels loop over their items.
#include "engine/backend/cuda/grid.hpp"

#include <algorithm>

namespace scanjit::engine {

using kernel::divide_up;

int shared_bytes(const Generated& code, Entry entry) {
  const TileShape& tile = code.variant.tile;
  if (entry == Entry::Scan) return tile.staged_rows() * code.row_bytes;
  if (entry == Entry::Repair) return (tile.halo + tile.rows()) * code.row_bytes;
  return entry == Entry::Loop ? tile.slice_staged_rows() * code.row_bytes : 0;
}

// A warp slows down with each lane that has rows, so a few segments are spread thinly.
std::int64_t loop_threads(std::int64_t rows, std::int64_t segments, int multiprocessors) {
  const std::int64_t device = 512L * multiprocessors;
  return std::min(std::clamp(segments, device, 8 * device), std::max(rows / 32, segments));
}

void adapt_to_gpu(kernel::Problem& problem, const Generated& code, const Terms& terms,
                  int multiprocessors) {
  // One thread takes about as long over this many rows as the whole GPU does to guess in vain.
  if (terms.may_give_up && problem.guesses)
    problem.give_up_limit = std::max<std::int64_t>(problem.rows / 1024, 2L * problem.tile_rows);
  // Stopping saves nothing if every tile is under way at once.
  problem.may_abandon = code.variant.kernel == Kernel::Scan &&
                        problem.tiles > std::int64_t{code.variant.tile.resident} * multiprocessors;
}

Grid grid_for(const Generated& code, const Call& call, int multiprocessors) {
  const kernel::Problem& problem = call.problem;
  const TileShape& tile = code.variant.tile;
  const std::int64_t segments = problem.segments.count;
  const auto grid = [&](std::int64_t blocks, int threads) {
    return Grid{static_cast<unsigned>(std::max<std::int64_t>(blocks, 1)),
                static_cast<unsigned>(threads), shared_bytes(code, call.entry)};
  };
  const auto helpers = [&](std::int64_t items, std::int64_t per_multiprocessor) {
    return grid(std::min(divide_up<std::int64_t>(items, kernel::kHelperThreads),
                         per_multiprocessor * multiprocessors),
                kernel::kHelperThreads);
  };
  const auto warps = [&](std::int64_t threads) {
    return grid(divide_up<std::int64_t>(threads, 32), 32);
  };

  switch (call.entry) {
    case Entry::Prepare: return helpers(std::max(problem.tiles + 1, problem.pieces), 16);
    case Entry::Validate: return helpers(segments, 16);
    case Entry::Scan: return grid(problem.tiles / tile.tiles_per_block, tile.chunks);
    case Entry::Repair: {
      const std::int64_t resident = tile.resident * tile.tiles_per_block;
      const std::int64_t wanted = std::max(problem.tiles, segments / tile.tile_chunks());
      return grid(std::min(wanted, resident * multiprocessors), tile.tile_chunks());
    }
    case Entry::Rank: return helpers(1, 1);
    case Entry::Finish: return helpers(std::max(segments, problem.pieces), 4);
    case Entry::Loop: break;
  }
  if (tile.slice > 0) return warps(loop_threads(problem.rows, segments, multiprocessors));
  return helpers(std::max(segments, problem.pieces), 1024);
}

}  // namespace scanjit::engine
