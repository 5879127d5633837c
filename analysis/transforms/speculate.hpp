// The plan of the `speculative` strategy, which can run any operator.
#pragma once

#include "analysis/plan/plan.hpp"

namespace scanjit::analysis {

/// Turns each stage that has no monoid into a `Guess`, and each whose monoid rounds unless the plan
/// is relaxed. Those share one level, and the monoids that remain come before or after it.
void place_guesses(Plan& plan);

/// The same, with the seam check that it needs. Adds nodes to the operator's graph.
Plan speculate(Plan plan);

}  // namespace scanjit::analysis
