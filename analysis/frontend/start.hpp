// How segments start when the source does not say: the `start` option, or zero with a warning.
#pragma once

#include "analysis/frontend/workspace.hpp"
#include "analysis/ir/operator.hpp"

namespace scanjit::analysis::frontend {

// Each takes an operator whose only columns so far are those of its step.

void start_from_value(Operator& op, ir::Value value, Workspace& workspace);
void start_from_first_row(Operator& op, Workspace& workspace);
/// Warns about a binary operator `T step(T, T)` for which `step(0, x)` is not `x`.
void warn_unless_zero_is_neutral(Operator& op, const Workspace& workspace);

}  // namespace scanjit::analysis::frontend
