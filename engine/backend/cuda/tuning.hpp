// Tile shapes. A shape decides where results round, so it depends on nothing that can vary from
// one run of the same data to the next.
#pragma once

#include <optional>

#include "engine/codegen/layout.hpp"
#include "runtime/cuda/device.hpp"

namespace scanjit::engine {

/// Of one multiprocessor.
int shared_bytes(const runtime::cuda::Device& gpu);

/// None if the operator's rows or maps are too large for a block on that GPU.
/// `neighbours` is the `Form`'s.
std::optional<TileShape> choose_tile(const Bound& bound, Kernel kernel,
                                     const runtime::cuda::Device& gpu, int neighbours = 0);

/// Runs of up to this many rows have tiles with shorter chunks, and fewer launches.
inline constexpr std::int64_t kSmallRows = 1 << 20;
TileShape small_tile(TileShape tile);
bool has_small_scan(const analysis::Plan& plan);

/// Whether the step is so long that a kernel should hold only one copy of it.
bool is_slow_to_copy(const analysis::Plan& plan);

}  // namespace scanjit::engine
