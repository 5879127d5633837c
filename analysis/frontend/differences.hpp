// The warning on an unsigned difference that wraps before it is held above a floor.
#pragma once

#include "analysis/frontend/workspace.hpp"
#include "analysis/ir/operator.hpp"

namespace scanjit::analysis::frontend {

/// As in `max(0, acc - x)`. Other differences, such as `now - last > gap`, may be meant to wrap.
void warn_of_wrapping_differences(const Operator& op, Workspace& workspace);

}  // namespace scanjit::analysis::frontend
