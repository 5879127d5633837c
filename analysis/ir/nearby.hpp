// Evaluating the top of an expression, in a time that does not grow with the graph beneath it.
#pragma once

#include <functional>
#include <optional>

#include "analysis/ir/graph.hpp"

namespace scanjit::ir {

/// A value to take for a node, or none to compute it from its operands.
using Assumptions = std::function<std::optional<Value>(Expr)>;

/// None if `root` needs a variable that has no value, a table, or more than a few operations.
std::optional<Value> evaluate_nearby(Expr root, const Assumptions& assumed);

}  // namespace scanjit::ir
