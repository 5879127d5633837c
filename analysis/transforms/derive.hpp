// A scan passes over its rows once for each level and once more, so it keeps their costly
// coefficients beside them.
#pragma once

#include <functional>

#include "analysis/transforms/bind.hpp"

namespace scanjit::analysis {

/// Moves into `bound.derived` the values that several passes need, that are known before the first
/// level, and for which `is_costly` holds.
void derive_columns(Bound& bound, const std::function<bool(ir::Expr)>& is_costly);

}  // namespace scanjit::analysis
