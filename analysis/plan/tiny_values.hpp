// Follows a state that has sunk to the bottom of the range through the rest of the operator.
#pragma once

#include <vector>

#include "analysis/plan/plan.hpp"

namespace scanjit::analysis {

struct TinyValues {
  /// The rounded variables for which zero and a tiny number can give results that are far apart.
  ir::StateSet magnified{};
  /// For each stage, the rounded variables that it can be as tiny as, its own included.
  std::vector<ir::StateSet> sources{};
};

TinyValues follow_tiny_values(const Plan& plan);

}  // namespace scanjit::analysis
