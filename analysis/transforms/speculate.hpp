// The plan of the `speculative` strategy, which gives the loop's bits for any operator.
#pragma once

#include "analysis/plan/plan.hpp"

namespace scanjit::analysis {

/// Turns each stage that has no bit-exact monoid into a `Guess`. Those share one level, and the
/// monoids that remain come before or after it. Adds nodes to the operator's graph.
Plan speculate(Plan plan);

}  // namespace scanjit::analysis
