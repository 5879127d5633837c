// Rewrites that keep every bit of a result. `Graph::make` applies them to each new node.
#pragma once

#include "analysis/ir/graph.hpp"

namespace scanjit::ir {

/// A simpler expression for the operation, or null. The operands are already simplified.
Expr simplify(Op op, Type type, const Tuple& operands);

}  // namespace scanjit::ir
