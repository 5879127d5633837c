// Tile shapes. A shape decides where results round, so it depends on nothing that can vary from
// one run of the same data to the next.
#pragma once

#include <optional>

#include "engine/codegen/layout.hpp"

namespace scanjit::engine {

/// None if the operator's rows or maps are too large for a block on that GPU.
std::optional<TileShape> choose_tile(const Bound& bound, const Variant& variant);

}  // namespace scanjit::engine
