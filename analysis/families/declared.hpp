// The author's own monoid: an associative step, or `encode`, `compose` and `decode`.
#pragma once

#include "analysis/plan.hpp"

namespace scanjit::analysis {

/// Tests the claim of an operator that makes one on seeded values, and gives the one stage that
/// holds its whole state. Throws `Refusal` with a counterexample.
Stage declared_stage(const Operator& op);

}  // namespace scanjit::analysis
