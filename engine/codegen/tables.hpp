// Constant tables in the fewest bytes.
#pragma once

#include <span>

#include "analysis/ir/graph.hpp"

namespace scanjit::engine {

/// `roots`, bit for bit, with each table of small integers in a narrower type. The lanes of a warp
/// then read fewer cache lines. A CPU can gather only whole words.
ir::Tuple with_narrow_tables(std::span<const ir::Expr> roots);

}  // namespace scanjit::engine
