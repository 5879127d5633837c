// The warning for an operator that starts from zero only because it does not say how to start.
#pragma once

#include "analysis/frontend/workspace.hpp"
#include "analysis/ir/operator.hpp"

namespace scanjit::analysis::frontend {

/// Warns if zero traps the state, as in a product, or biases it by counting as a row, as in a
/// maximum or an average. The operator's only columns so far are those of its step.
void warn_if_zero_misleads(const Operator& op, Workspace& workspace);

}  // namespace scanjit::analysis::frontend
