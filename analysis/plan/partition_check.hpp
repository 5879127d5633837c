// Builds the test that a partition ended where its summary said it would.
#pragma once

#include "analysis/plan/plan.hpp"

namespace scanjit::analysis {

/// State, Predicted, and what `terms` read -> Bool. For each stage, `terms` has the largest term
/// that its rows have added and not yet forgotten, as a double, or null.
ir::Expr make_partition_check(const Plan& plan, const ir::Tuple& terms);

}  // namespace scanjit::analysis
