// The plan of an operator whose state is too large to analyse.
#pragma once

#include "analysis/plan/plan.hpp"

namespace scanjit::analysis {

/// One stage with no monoid, which only the plain loop can run.
Plan large_plan(Operator op);

/// Throws `Refusal` unless the state is large by its arrays alone.
void check_large(const Operator& op);

}  // namespace scanjit::analysis
