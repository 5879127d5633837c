// Walking and rewriting expressions. Graphs can be 100,000 nodes deep, so nothing here recurses.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "analysis/ir/graph.hpp"

namespace scanjit::ir {

/// Every node that `roots` reach, once, operands before their users. The order follows from the
/// expressions' structure alone, not from the order in which the nodes were made.
Tuple post_order(std::span<const Expr> roots);

/// The same, of the nodes that depend on any of `variables`. It never visits the others.
Tuple post_order(std::span<const Expr> roots, const StateSet& variables);

/// The same, without the nodes for which `is_done` holds, or what only they reach.
Tuple post_order(std::span<const Expr> roots, const std::function<bool(Expr)>& is_done);

/// The indices of the variables in `role` that `roots` read, in increasing order.
std::vector<int> variables_read(std::span<const Expr> roots, Role role);

/// `roots` with each node for which `replacement` gives an expression replaced by it.
Tuple substitute(std::span<const Expr> roots, const std::function<Expr(Expr)>& replacement);

/// `roots` with variable `i` of `role` replaced by `values[i]`, unless that is null.
Tuple substitute(std::span<const Expr> roots, Role role, std::span<const Expr> values);

}  // namespace scanjit::ir
