// The check at a seam between partitions.
#pragma once

#include <vector>

#include "analysis/plan/plan.hpp"
#include "scanjit/array.hpp"

namespace scanjit::engine {

/// How the variables of one stage are compared. The default is bit for bit.
struct Agreement {
  std::vector<int> variables{};
  bool any_finite = false;  ///< Only overflow can spoil the stage.
  double relative = 0;      ///< Of the stage's largest variable.
  double of_term = 0;       ///< Of the largest term that one of the partition's rows added.
  double floor = 0;

  /// The states are a dense host array for each variable. `terms` may be null.
  [[nodiscard]] bool holds(const std::vector<Array>& predicted, const std::vector<Array>& actual,
                           const double* terms) const;
};

/// One for each of the plan's stages.
std::vector<Agreement> make_agreements(const analysis::Plan& plan);

}  // namespace scanjit::engine
