// The one table of tile shapes.
#include "engine/backend/cuda/tuning.hpp"

#include <algorithm>
#include <array>

#include "analysis/ir/traverse.hpp"
#include "engine/codegen/in_place.hpp"
#include "templates/common/arguments.hpp"

namespace scanjit::engine {
namespace {

using Gpu = runtime::cuda::Device;

constexpr int kKiB = 1024;
constexpr int kMaxGpuChunkRows = 63;  // A chunk's heads are the bits of one word.

// Resident blocks take turns to load, compute and store. Fewer of them have longer chunks, which
// spread a carry over more rows, and more registers, without which large maps spill. An operator
// gets the last rule whose four least values it reaches.
struct Rule {
  int map_bytes;
  int row_bytes;
  int levels;
  int state_bytes;
  int resident;  // Blocks of 128 threads. Those of 64 to 256 were no better.
};

// Beside each: percent of a copy on one segment on an H100, with that many blocks and with six.

constexpr auto kRules = std::to_array<Rule>({
    {0, 0, 0, 0, 6},    // The EMA in float: 96.
    {0, 0, 2, 0, 5},    // Maximum segment sum: 85, 82.
    {0, 9, 0, 0, 5},    // EWM variance: 79, 78.
    {64, 0, 0, 0, 5},   // RSI: 48, 43.
    {64, 9, 0, 0, 4},   // A Kalman filter: 68, 56.
    {96, 0, 0, 0, 4},   // A biquad in double: 84, 63. A filter of order 4 in float: 68, 21.
    {0, 32, 0, 0, 3},   // Four columns of doubles: 90, 83.
    {256, 0, 0, 0, 2},  // A filter of order 4 in double: 24, 2.
    {0, 0, 0, 256, 2},  // A slow stochastic, with two windows of doubles: 6, 3.
});

// Nearly all of a small run is the launch. On an H100, sums of 2^10 to 2^20 rows took 18 to 22 us
// with chunks of 12 rows or of 36. Longer ones let one tile, and so one launch, take more rows.
constexpr int kSmallChunkRows = 36;

// The most batches within so many rows. An odd number keeps a warp's lanes on different banks.
int batches_within(int rows, int batch) { return (rows / batch - 1) | 1; }

int wanted_blocks(const analysis::Plan& plan, const std::vector<Level>& levels, int row_bytes) {
  int state_bytes = 0;
  for (const analysis::Field& field : plan.op.state) state_bytes += ir::size_of(field.type);
  int map_bytes = 0;
  for (const Level& level : levels) map_bytes = std::max(map_bytes, level.map_bytes);
  const auto scanned = std::ranges::count(levels, false, &Level::guessed);
  const auto applies = [&](const Rule& rule) {
    return map_bytes >= rule.map_bytes && row_bytes >= rule.row_bytes && scanned >= rule.levels &&
           state_bytes >= rule.state_bytes;
  };
  return std::find_if(kRules.rbegin(), kRules.rend(), applies)->resident;
}

// What a block needs besides its rows: the driver's reserve, the heads, and the warps' summaries.
int overhead_bytes(const std::vector<Level>& levels, const TileShape& shape, bool keeps) {
  int bytes = kKiB + 256 + shape.staged_rows() / 8 + (keeps ? 16 * shape.chunks + 256 : 0);
  for (const Level& level : levels) {
    bytes += (shape.chunks / 32 + 1) * (level.map_bytes + 2 * level.state_bytes + 24);
  }
  return bytes;
}

bool is_slow_to_copy(const ir::Tuple& roots) {
  constexpr std::size_t kMostOperations = 2000;
  return ir::post_order(roots).size() > kMostOperations;
}

// A row for each lane of the warp that moves them, or as many as fit. Arrays are so much quicker in
// shared memory that two warps on a multiprocessor will do.
int slice_rows(const Bound& bound, const Gpu& gpu) {
  const int arrays = array_bytes(bound);
  if (bound.plan.op.keep || is_slow_to_copy(arrays > 0 ? bound.row_in_place() : bound.plan.op.step))
    return 0;
  const int room = std::max(40 * kKiB, arrays > 0 ? shared_bytes(gpu) / 2 - 2 * kKiB : 0);
  const int row_bytes = stage_columns(bound, false).moved_bytes;
  for (TileShape shape{.slice = 32}; shape.slice >= 4; shape.slice /= 2) {
    if (32 * (shape.slice_bytes(row_bytes) + arrays) <= room) return shape.slice;
  }
  return 0;
}

// The loop in bands unrolls a batch, so that one warp has independent work. None if no stage fits.
std::optional<TileShape> band_loop(const Bound& bound, const Gpu& gpu) {
  const bool in_place = array_bytes(bound) > 0;
  const std::size_t operations =
      ir::post_order(in_place ? bound.row_in_place() : bound.row()).size();
  const int batch = operations <= 48 && !in_place ? 8 : operations <= 256 ? 4 : 1;
  const int row_bytes = std::max(stage_columns(bound, true).row_bytes, 1);
  const int room = std::min(shared_bytes(gpu) / 2 - 2 * kKiB, 64 * kKiB + 32 * array_bytes(bound));
  const int rows =
      std::min((room / 32 - array_bytes(bound)) / kernel::kBandStages / row_bytes, 128);
  if (rows < batch) return std::nullopt;
  return TileShape{.band_batch = batch, .band_stage = rows / batch * batch};
}

// A scan in bands keeps each chunk's map in shared memory, and as many from earlier tiles. On an
// H100, a gated sum over [65536, 1024] floats reached 89% of a copy with three resident blocks of
// 256 threads, 85% with four, and 79% with six of 128.
std::optional<TileShape> band_scan(const Bound& bound, const std::vector<Level>& levels, int wanted,
                                   const Gpu& gpu) {
  constexpr int kMostFixedBytes = 40 * kKiB;
  std::optional<TileShape> shape = band_loop(bound, gpu);
  if (!shape) return std::nullopt;
  shape->chunks = 256;
  shape->tiles_per_block = 32;
  shape->batch = 4;
  shape->halo = bound.plan.history;
  int fixed = kKiB + 64;
  for (const Level& level : levels)
    fixed += shape->chunks * (2 * level.map_bytes + level.state_bytes + 16);
  const int row_bytes = std::max(stage_columns(bound, true).row_bytes, 1);
  for (shape->resident = (wanted + 1) / 2; shape->resident > 0 && fixed <= kMostFixedBytes;
       --shape->resident) {
    const int room = shared_bytes(gpu) / shape->resident - fixed;
    shape->batches = std::min(room / shape->chunks / row_bytes - shape->halo, 60) / shape->batch;
    if (shape->batches >= 4) return shape;
  }
  return std::nullopt;
}

}  // namespace

// With no GPU to ask, an architecture that is not listed gets the least of its era.
int shared_bytes(const Gpu& gpu) {
  if (gpu.shared_bytes > 0) return gpu.shared_bytes;
  switch (gpu.architecture) {
    case 80:
    case 87: return 164 * kKiB;
    case 90:
    case 100:
    case 101:
    case 103:
    case 110: return 228 * kKiB;
    default: return (gpu.architecture < 80 ? 64 : 100) * kKiB;
  }
}

bool is_slow_to_copy(const analysis::Plan& plan) { return is_slow_to_copy(plan.op.step); }

TileShape small_tile(TileShape tile) {
  tile.batches = std::min(tile.batches, batches_within(kSmallChunkRows, tile.batch));
  return tile;
}

// A small scan holds its repair, and so takes as long to compile as both. That pays only where a
// run lasts little longer than its launches. On an H100, five larger operators took at most 4 us
// more without one.
bool has_small_scan(const analysis::Plan& plan) {
  constexpr int kMostMapBytes = 24;
  const std::vector<Level> levels = levels_of(plan);
  return !plan.seam.agrees || levels.empty() ||
         (levels.size() == 1 && levels.front().map_bytes <= kMostMapBytes);
}

std::optional<TileShape> choose_tile(const Bound& bound, Kernel kernel,
                                     const runtime::cuda::Device& gpu, int neighbours) {
  const analysis::Plan& plan = bound.plan;
  if (kernel == Kernel::DirectLoop || (kernel == Kernel::Loop && plan.op.keep)) return TileShape{};
  if (kernel == Kernel::BandLoop) return band_loop(bound, gpu);
  const Staging staging = stage_columns(bound, kernel == Kernel::BandScan);
  const int slice = slice_rows(bound, gpu);
  if (kernel == Kernel::Loop && slice == 0) return std::nullopt;
  if (kernel == Kernel::Loop) return TileShape{.slice = slice};

  const std::vector<Level> levels = levels_of(plan);
  // Past this, a warp's maps live in local memory and take NVRTC many seconds.
  constexpr int kMaxCarriedBytes = 1024;
  int carried = 0;
  for (const Level& level : levels) carried += level.map_bytes + level.state_bytes;
  if (carried > kMaxCarriedBytes) return std::nullopt;

  const int halo = kernel::divide_up(plan.history + (bound.signature.has_key() ? 1 : 0), 32) * 32;
  const int batch = std::min(4, 16 / staging.widest);

  const int wanted = wanted_blocks(plan, levels, staging.row_bytes);
  if (kernel == Kernel::BandScan) return band_scan(bound, levels, wanted, gpu);
  const int room = std::clamp(shared_bytes(gpu) / (32 * kKiB), 3, 6);
  const int resident = std::min(wanted, room);
  std::vector<TileShape> spans{{.chunks = 128, .batch = batch, .halo = halo, .resident = resident},
                               {.chunks = 128, .batch = batch, .halo = halo, .resident = 2},
                               {.chunks = 32, .batch = 1, .halo = halo, .resident = 1}};
  // Eight lines of floats fill a 32-byte sector. On an H100, a sum over three lines reached 74% of
  // a copy with 32 resident warps, and 70% with 48.
  const int width = std::max(neighbours, 1);
  const int padding = kernel::divide_up(8, width) * 4;
  const std::vector<TileShape> lines{
      {.chunks = 32 * width,
       .batch = batch,
       .padding = padding,
       .resident = std::clamp(wanted - 2, 1, room) * 8 / width},
      {.chunks = 32 * width, .batch = batch, .padding = padding, .resident = 1}};
  // On an H100, a windowed maximum of 8-byte rows reached 39% of a copy with four blocks, and 33%
  // with six.
  if (plan.guesses() && staging.row_bytes > 4) spans.front().resident = std::min(resident, 4);
  // Every chunk pays for the rows that a guess takes to be forgotten, so wide rows give up threads
  // for longer chunks. On an H100, parabolic SAR on one segment reached 48% of a copy with blocks
  // of 128 threads, 51% with 64 and 53% with 32.
  if (plan.guesses() && staging.row_bytes > 8)
    spans.front() = {
        .chunks = staging.row_bytes > 16 ? 32 : 64, .batch = batch, .halo = halo, .resident = room};

  const bool along_axis = kernel == Kernel::AxisScan;
  for (TileShape shape : along_axis ? lines : spans) {
    shape.slice = slice;
    shape.tiles_per_block = along_axis ? shape.chunks / 32 : 1;
    const int most_batches = batches_within(kMaxGpuChunkRows, shape.batch);
    const int fewest_batches = shape.resident > 2 ? 3 : 1;
    for (shape.batches = most_batches; shape.batches >= fewest_batches; shape.batches -= 2) {
      const int bytes = shape.staged_rows() * staging.row_bytes +
                        overhead_bytes(levels, shape, static_cast<bool>(plan.op.keep));
      if (bytes * shape.resident <= shared_bytes(gpu)) return shape;
    }
  }
  return std::nullopt;
}

}  // namespace scanjit::engine
