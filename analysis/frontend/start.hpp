// The `start` option, which replaces the source's `init` and `first`.
#pragma once

#include "analysis/frontend/workspace.hpp"
#include "analysis/ir/operator.hpp"

namespace scanjit::analysis::frontend {

// Each takes an operator whose only columns so far are those of its step.

void start_from_value(Operator& op, ir::Value value, Workspace& workspace);
void start_from_first_row(Operator& op, std::string_view column, Workspace& workspace);

}  // namespace scanjit::analysis::frontend
