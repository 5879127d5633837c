// Removes reads of the state that cannot affect a new value, but would merge stages or add levels.
#pragma once

#include "analysis/ir/operator.hpp"

namespace scanjit::analysis {

/// Rewrites `op.step`, which keeps every bit of its results.
void untangle(Operator& op);

}  // namespace scanjit::analysis
