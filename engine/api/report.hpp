// A plan as users see it.
#pragma once

#include "analysis/plan/plan.hpp"
#include "scanjit/analysis.hpp"

namespace scanjit::engine {

Analysis report(const analysis::Plan& plan);

}  // namespace scanjit::engine
