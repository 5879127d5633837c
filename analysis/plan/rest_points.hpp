// Decides where the difference between a state at rest and one that has arrived can matter.
#pragma once

#include "analysis/plan/plan.hpp"

namespace scanjit::analysis {

/// Sets `rest_points` in every rounded stage.
void find_rest_points(Plan& plan);

}  // namespace scanjit::analysis
