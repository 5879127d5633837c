// The derivative of each of the IR's operations.
#pragma once

#include <cstddef>

#include "analysis/ir/graph.hpp"

namespace scanjit::ir {

/// How fast a floating-point `node` changes with one of its floating-point operands. Null if it
/// does not, apart from jumps. It is not for the operations that only move a value: `Cast`,
/// `Bitcast`, `Select`, `Array` and `Index`.
Expr derivative(Expr node, std::size_t operand);

}  // namespace scanjit::ir
