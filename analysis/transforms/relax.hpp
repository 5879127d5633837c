// The option `relaxed`, with which speculation may differ from the loop by rounding.
#pragma once

#include <optional>

#include "analysis/plan/plan.hpp"

namespace scanjit::analysis {

/// Marks a plan that has an obstacle as relaxed, and notes what then rounds. Any other plan is
/// returned as it is.
Plan relax(Plan plan);

/// A note on what a plan with an obstacle stands to gain from being relaxed, if anything.
std::optional<Diagnostic> suggest_relaxing(const Plan& plan);

}  // namespace scanjit::analysis
