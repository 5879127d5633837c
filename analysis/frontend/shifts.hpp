// `lag(x, n)`, as two more columns of the operator that is being lowered.
#pragma once

#include "analysis/frontend/workspace.hpp"

namespace scanjit::analysis::frontend {

struct Lagged {
  ir::Expr value;   ///< As it was that many rows earlier.
  ir::Expr exists;  ///< Whether the segment had such a row.
};

/// `value` may be any function of the row's own columns and of the parameters.
Lagged lagged(ir::Expr value, ir::Expr rows, Workspace& workspace);

}  // namespace scanjit::analysis::frontend
