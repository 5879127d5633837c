// A thread keeps a state in registers for each row of its chunk, and a block one in shared memory.
#include "engine/backend/cuda/window.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/ir/traverse.hpp"
#include "engine/backend/cuda/tuning.hpp"
#include "templates/common/arguments.hpp"

namespace scanjit::engine {
namespace {

constexpr int kKiB = 1 << 10;

// Each record is kept as an array for each member, so none has padding.
struct Sizes {
  int row;
  int reused;  // The largest of a row, a state and an output.
  int map;

  // At least that of the kernel's `WindowRoom`, which asserts so.
  [[nodiscard]] int room(int threads, int chunk_rows) const {
    constexpr int kTableMaps = 5 * 32;
    constexpr int kAlignments = 512;
    return threads * (chunk_rows + 1) * (row + reused) + (2 * threads + kTableMaps) * map +
           kAlignments;
  }
};

Sizes sizes_of(const Bound& bound) {
  const auto bytes = [](const auto& members, auto type_of) {
    int total = 0;
    for (const auto& member : members) total += ir::size_of(type_of(member));
    return total;
  };
  const auto of_column = [](const BoundColumn& column) { return column.slot.type; };
  const auto of_field = [](const analysis::Field& field) { return field.type; };
  const int row = bytes(bound.inputs, of_column);
  return {row,
          std::max({1, row, bytes(bound.plan.op.state, of_field), bytes(bound.outputs, of_column)}),
          bytes(bound.plan.stages.front().monoid()->fields, of_field)};
}

// What a row of a chunk adds to the kernel's code.
int operations(const Bound& bound) {
  constexpr int kOfCall = 30;
  const analysis::Monoid& monoid = *bound.plan.stages.front().monoid();
  int count = 0;
  for (const ir::Tuple& roots : {bound.row(), monoid.encode, monoid.compose, monoid.decode}) {
    for (const ir::Expr node : ir::post_order(roots))
      count += node->operands.empty() ? 0 : is_transcendental(node->op) ? kOfCall : 1;
  }
  return count;
}

}  // namespace

// Each thread has a fixed cost, which long chunks spread. On an H100, as a percent of a copy at
// width 200, a sum of floats had 83 with 16 rows, 64 with 8 and 82 with 32. By time it had 39 with
// 8 or 16, but less with 16 at width 20. A variance of doubles had 37 with 8 and 33 with 16.
TileShape window_tile(const Bound& bound, const runtime::cuda::Device& gpu) {
  constexpr int kMostChunkBytes = 256;
  constexpr int kMostOperations = 1400;  // NVRTC then takes a few seconds.
  if (bound.plan.levels == 0) return {};
  const bool is_measured = static_cast<bool>(bound.plan.window.value().position);
  const Sizes sizes = sizes_of(bound);
  int rows = is_measured ? 8 : 16;
  const int most_rows =
      std::min(kMostChunkBytes / sizes.reused, kMostOperations / (operations(bound) + 1));
  while (rows > std::max(most_rows, 2)) rows /= 2;

  // These leave a thread 80 registers, or 128.
  const int most_threads = rows * sizes.reused + 4 * sizes.map <= 170 ? 768 : 512;
  const auto resident = [&](int threads) {
    return std::min(shared_bytes(gpu) / (sizes.room(threads, rows) + kKiB), most_threads / threads);
  };
  // Larger blocks are slower, unless they make room for warps that are needed.
  int threads = resident(128) < 4 && resident(256) >= 2 ? 256 : 128;
  while (threads > 32 && resident(threads) < 2) threads /= 2;
  if (resident(threads) == 0) return {};
  // The starts of measured windows lie less evenly.
  const int tile_leaves = kernel::kWindowLeaves - (is_measured ? 2 : 1);
  return {.chunks = threads,
          .batch = rows,
          .halo = threads * rows,
          .resident = resident(threads),
          .tiles_per_block = kernel::kWindowLeaves,
          .window_rows = threads / kernel::kWindowLeaves * rows * tile_leaves,
          .window_bytes = sizes.room(threads, rows)};
}

std::vector<Instance> window_instances(const analysis::Plan& plan, const TileShape& tile) {
  if (tile.rows() == 0) {
    return {{Entry::Slide, "cuda/window/rows.cuh",
             fmt::format("kHelperThreads, 1, {}<Operator>",
                         plan.window.value().shifts ? "shift_rows" : "loop_windows")}};
  }
  const std::string shape =
      fmt::format("WindowShape<{}, {}, {}>", tile.chunks, tile.batch, tile.window_rows);
  return {{Entry::Slide, "cuda/window/slide.cuh",
           fmt::format("{}, {}, slide_windows<Operator, {}, {}>", tile.chunks, tile.resident, shape,
                       tile.window_bytes)},
          {Entry::Summarise, "cuda/window/tree.cuh",
           fmt::format("kLanes, 1, build_tree<Operator, {}>", shape)},
          {Entry::Bridge, "cuda/window/bridge.cuh",
           fmt::format("kHelperThreads, 1, bridge_tiles<Operator, {}>", shape)}};
}

}  // namespace scanjit::engine
