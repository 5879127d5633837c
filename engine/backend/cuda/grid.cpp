// A scan has a block for each tile. The other kernels loop over their items.
#include "engine/backend/cuda/grid.hpp"

#include <algorithm>
#include <bit>

#include "engine/backend/arguments.hpp"

namespace scanjit::engine {

using kernel::divide_up;

// Enough for a lane's last segment, and its first and last slices, to matter little.
constexpr std::int64_t kRowsPerShare = 256;

int shared_bytes(const Generated& code, Entry entry) {
  const TileShape& tile = code.variant.tile;
  if (entry == Entry::Scan) return tile.staged_rows() * code.row_bytes;
  if (entry == Entry::Repair) return (tile.halo + tile.rows()) * code.row_bytes;
  if (entry != Entry::Loop || tile.slice == 0) return 0;
  return 32 * (tile.slice_bytes(code.moved_bytes) + code.array_bytes);
}

// A warp slows down with each lane that has rows, so a few segments are spread thinly.
int loop_lanes(std::int64_t rows, std::int64_t segments, int multiprocessors) {
  if (segments == 0 || rows < kLeastRowsForLane * segments) return 0;
  const auto lanes = std::clamp<std::int64_t>(segments / (8L * multiprocessors), 1, 32);
  return static_cast<int>(std::bit_floor(static_cast<unsigned>(lanes)));
}

void adapt_to_gpu(kernel::Problem& problem, const Generated& code, const Terms& terms,
                  int multiprocessors) {
  problem.loop_lanes = loop_lanes(problem.rows, problem.segments.count, multiprocessors);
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
    case Entry::Validate:
      return helpers(
          divide_up<std::int64_t>(segments, kernel::kLotSegments) * kernel::kHelperThreads, 16);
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
  if (problem.arrays != nullptr)
    return grid(divide_up<std::int64_t>(problem.array_threads, kernel::kHelperThreads),
                kernel::kHelperThreads);
  if (tile.slice == 0) return helpers(std::max(segments, problem.pieces), 1024);
  if (problem.loop_lanes == 0)
    return warps(std::clamp(problem.rows / kRowsPerShare,
                            std::min(segments, 512L * multiprocessors), 4096L * multiprocessors));
  const auto lots = divide_up<std::int64_t>(segments, kernel::kLotSegments);
  const auto in_lot = std::min<std::int64_t>(segments, kernel::kLotSegments);
  return grid(lots * divide_up<std::int64_t>(in_lot, problem.loop_lanes), 32);
}

}  // namespace scanjit::engine
