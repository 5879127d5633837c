// A scan over spans has a block for each tile. The other kernels loop over their items.
#include "engine/backend/cuda/grid.hpp"

#include <algorithm>
#include <bit>

#include "engine/backend/arguments.hpp"

namespace scanjit::engine {

using kernel::divide_up;

// Enough for a lane's last segment, and its first and last slices, to matter little.
constexpr std::int64_t kRowsPerShare = 256;

namespace {

int band_bytes(const Generated& code, int stage_rows) {
  return 32 * (kernel::kBandStages * stage_rows * code.row_bytes + code.array_bytes);
}

// Each is a warp's work: one segment of 32 lines.
std::int64_t band_segments(const kernel::Problem& problem) {
  return divide_up<std::int64_t>(problem.placement.lines.count, 32) * problem.segments.count;
}

// The warps of a multiprocessor together keep enough under way to cover the wait for memory. On an
// H100, 48 KiB did as well in float, but up to 8% worse in bfloat16; 140 KiB was no better.
int stage_rows(const kernel::Problem& problem, const Generated& code, int multiprocessors) {
  constexpr std::int64_t kBytesUnderWay = 80 << 10;
  constexpr std::int64_t kMostWarps = 10;
  const TileShape& tile = code.variant.tile;
  const std::int64_t segments = problem.verdict != nullptr ? 1 : problem.segments.count;
  const std::int64_t warps = std::clamp<std::int64_t>(
      divide_up<std::int64_t>(problem.placement.lines.count * segments, 32L * multiprocessors), 1,
      kMostWarps);
  const std::int64_t rows = kBytesUnderWay / warps / std::max(band_bytes(code, 1), 1);
  const std::int64_t useful = problem.rows / std::max<std::int64_t>(segments, 1);
  return static_cast<int>(std::clamp<std::int64_t>(std::min(rows, useful) / tile.band_batch, 1,
                                                   tile.band_stage / tile.band_batch)) *
         tile.band_batch;
}

}  // namespace

int shared_bytes(const Generated& code, Entry entry) {
  const TileShape& tile = code.variant.tile;
  if (entry == Entry::Backward)
    return tile.chunks * tile.slice * (code.row_bytes + code.state_bytes);
  if (code.variant.in_bands() && entry == Entry::Loop) return band_bytes(code, tile.band_stage);
  if (entry == Entry::Scan && code.variant.in_bands())
    return tile.chunks * (tile.halo + tile.chunk_rows()) * code.row_bytes;
  if (entry == Entry::Scan) return tile.staged_rows() * code.row_bytes;
  if (entry == Entry::Repair) return (tile.halo + tile.rows()) * code.row_bytes;
  if (entry == Entry::Slide) return tile.window_bytes;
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
  if (code.variant.is_backward()) return;
  problem.loop_lanes = loop_lanes(problem.rows, problem.segments.count, multiprocessors);
  if (problem.in_bands) problem.stage_rows = stage_rows(problem, code, multiprocessors);
  problem.alone =
      code.variant.small && problem.tiles <= 1 && problem.segments.count <= problem.tile_rows;
  // One thread takes about as long over this many rows as the whole GPU does to guess in vain.
  if (terms.may_give_up && problem.guesses)
    problem.give_up_limit = std::max<std::int64_t>(problem.rows / 1024, 2L * problem.tile_rows);
  // Stopping saves nothing if every tile is under way at once.
  problem.may_abandon = code.variant.kernel == Kernel::Scan && !code.variant.small &&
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
    case Entry::Scan: {
      if (problem.alone) return grid(1, tile.chunks);
      const std::int64_t blocks = problem.tiles / tile.tiles_per_block;
      const std::int64_t resident = std::int64_t{tile.resident} * multiprocessors;
      if (problem.in_bands)
        return grid(std::min(blocks + band_segments(problem), resident), tile.chunks);
      // A small run's blocks also fill in its empty segments.
      const std::int64_t closers = code.variant.small && segments > problem.rows ? resident : 0;
      return grid(std::max(blocks, closers), tile.chunks);
    }
    case Entry::Repair: {
      const std::int64_t resident = tile.resident * tile.tiles_per_block;
      const std::int64_t wanted = std::max(problem.tiles, segments / tile.tile_chunks());
      return grid(std::min(wanted, resident * multiprocessors), tile.tile_chunks());
    }
    case Entry::Rank: return helpers(1, 1);
    case Entry::Finish: return helpers(std::max(segments, problem.pieces), 4);
    case Entry::Summarise: return warps(problem.rows / tile.rows() >> problem.tree_level);
    case Entry::Bridge: return helpers(problem.rows / tile.window_rows + 1, 64);
    case Entry::Slide:
      if (tile.rows() == 0) return helpers(problem.rows, 64);
      return grid(divide_up<std::int64_t>(problem.rows, tile.window_rows), tile.chunks);
    case Entry::Backward:
      if (problem.serial)
        return warps(std::min(problem.placement.lines.count * segments, 1L << 24));
      return grid(code.variant.is_across() ? problem.tiles / 32 : problem.tiles, tile.chunks);
    case Entry::Loop: break;
  }
  if (problem.in_bands) {
    // After a scan there is usually nothing to do.
    const std::int64_t most = problem.serial || problem.loop_limit > 0 ? 512 : 8;
    Grid bands = grid(std::min(band_segments(problem), most * multiprocessors), 32);
    bands.shared_bytes = band_bytes(code, problem.stage_rows);
    return bands;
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
