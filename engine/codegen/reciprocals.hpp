// Division by a value that is the same on every row, as multiplication.
#pragma once

#include <span>

#include "analysis/ir/graph.hpp"

namespace scanjit::engine {

/// `roots`, bit for bit, with each such division of integers done through a reciprocal that the
/// host can compute. With `floats`, those of floating-point numbers are too.
ir::Tuple with_reciprocals(std::span<const ir::Expr> roots, bool floats);

}  // namespace scanjit::engine
