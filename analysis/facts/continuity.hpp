// Where a small change in a floating-point value can make a large one in what is computed from it.
#pragma once

#include "analysis/ir/graph.hpp"

namespace scanjit::analysis {

/// Whether a small change in an operand can make a large one in the result.
bool jumps(ir::Expr node);

/// Whether `node` only asks if a number is NaN or infinite.
bool tests_finiteness(ir::Expr node);

/// Whether `test` is a comparison, and both results of `select` are the same where its sides are,
/// as in a maximum.
bool results_meet(ir::Expr select, ir::Expr test);

}  // namespace scanjit::analysis
