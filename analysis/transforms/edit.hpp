// Changes to an operator's state that leave its outputs as they are.
#pragma once

#include <functional>

#include "analysis/ir/operator.hpp"

namespace scanjit::analysis {

/// Appends a variable that keeps its value, and gives it. `first` is ignored if `op` has none.
ir::Expr add_variable(Operator& op, std::string name, ir::Expr init, ir::Expr first);

/// The rows that a segment has had, as an I32. It adds a variable for that if there is none.
ir::Expr row_counter(Operator& op);

/// `emit` and `keep`.
ir::Tuple shown_by(const Operator& op);

/// Substitutes in `step`, `emit` and `keep`. Says whether that changed any.
bool substitute_in(Operator& op, const std::function<ir::Expr(ir::Expr)>& replacement);

/// Removes the variables that no output depends on.
void prune_state(Operator& op);

}  // namespace scanjit::analysis
