// A plan as users see it.
#pragma once

#include "analysis/plan/plan.hpp"
#include "scanjit/analysis.hpp"

namespace scanjit::engine {

/// The stages are those of `written`, unless `lean` has other variables or removes its obstacle.
Analysis report(const analysis::Plan& written, const analysis::Plan& lean);

}  // namespace scanjit::engine
