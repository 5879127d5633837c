// Advice for an operator with no monoid.
#pragma once

#include <optional>

#include "analysis/plan/plan.hpp"

namespace scanjit::analysis {

/// A note on a small change that gives the first stage with no monoid one, if there is any. The
/// change makes another recurrence, so only the author can say whether it serves.
std::optional<Diagnostic> suggest_nearest(const Plan& plan);

}  // namespace scanjit::analysis
