// The monoids of an operator that skips missing rows, from those of the operator as it was written.
#pragma once

#include "analysis/plan/plan.hpp"

namespace scanjit::analysis {

/// For a stage in which no family has seen through the skipping.
Match match_as_written(const Operator& op, const std::vector<int>& variables);

/// Has the variables that were written make one stage, with the monoid that was declared for them.
void use_declared_monoid(Plan& plan);

}  // namespace scanjit::analysis
