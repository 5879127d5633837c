// Its tile has a chunk for each thread, staged in shared memory if it is small.
#include "engine/backend/cuda/backward.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/ir/traverse.hpp"
#include "engine/backend/backend.hpp"
#include "engine/backend/cuda/tuning.hpp"

namespace scanjit::engine {
namespace {

constexpr int kMostStagedBytes = 24 << 10;  // For a warp.
constexpr int kMostStaticBytes = 48 << 10;

}  // namespace

Candidate backward_candidate(const analysis::Plan& plan, const Form& form,
                             const runtime::cuda::Device& gpu) {
  const Signature& signature = form.access.signature;
  const bool across = form.neighbours == kMostNeighbours || signature.sums_bands();
  Variant variant{gpu.architecture, across ? Kernel::BackwardBands : Kernel::BackwardScan,
                  form.access};
  const Bound bound = bind_for(plan, variant);
  const bool has_maps = bound.adjoint.value().map.has_value();
  if (!has_maps) variant.kernel = Kernel::BackwardLoop;

  const int rows = signature.snapshot_rows;
  const int staged = 32 * rows * (stage_columns(bound, across).row_bytes + trail_bytes(bound));
  const bool stages = has_maps && form.access.is_packed() && staged <= kMostStagedBytes;
  // A carry across lines keeps two maps and a state for each thread in shared memory.
  const int carried = has_maps && across ? 32 * 20 * map_fields(bound) : 0;
  // On an H100, a gated sum over [65536, 1024] floats took 1.31 ms with one warp to a block, 0.52
  // with four, and 0.51 with six.
  const int room = shared_bytes(gpu) / 2 - (2 << 10);
  const int warps = std::clamp(std::min(room / std::max((stages ? staged : 0) + carried, 1),
                                        kMostStaticBytes / std::max(carried, 1)),
                               1, 4);
  const std::size_t operations = ir::post_order(bound.row()).size();
  const int batch = operations <= 32 ? 8 : operations <= 48 ? 4 : operations <= 96 ? 2 : 1;
  variant.tile = {
      .chunks = 32 * warps, .batch = batch, .batches = rows / batch, .slice = stages ? rows : 0};
  return sole_candidate(variant, has_maps);
}

Instance backward_instance(const Generated& code) {
  const TileShape& tile = code.variant.tile;
  if (code.variant.kernel == Kernel::BackwardLoop) {
    return {Entry::Backward, "cuda/backward/loop.cuh",
            fmt::format("kLanes, 1, loop_backward<Operator, {}>", tile.batch)};
  }
  const std::string_view geometry = code.variant.is_across() ? "Across" : "Along";
  const std::string rows = tile.slice > 0
                               ? fmt::format("Rows{}<Operator, {}>", geometry, code.row_bytes)
                               : "DirectRows<Operator>";
  return {Entry::Backward, "cuda/backward/scan.cuh",
          fmt::format("{}, 1, scan_backward<Operator, {}<Operator, {}>, {}, {}, {}>", tile.chunks,
                      geometry, tile.chunks / 32, rows, tile.batch, code.descriptor_words)};
}

}  // namespace scanjit::engine
