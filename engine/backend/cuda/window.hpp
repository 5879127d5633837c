// The GPU's kernels for a plan that starts afresh for every row.
#pragma once

#include <vector>

#include "engine/codegen/generate.hpp"
#include "runtime/cuda/device.hpp"

namespace scanjit::engine {

/// Its `rows()` are those of a leaf. It has none if every window has to run as the loop.
TileShape window_tile(const Bound& bound, const runtime::cuda::Device& gpu);

std::vector<Instance> window_instances(const analysis::Plan& plan, const TileShape& tile);

}  // namespace scanjit::engine
