// A plan's stages, gathered by level.
#pragma once

#include <vector>

#include "analysis/plan/plan.hpp"

namespace scanjit::analysis {

/// The stages that one carry between tiles serves.
struct Level {
  std::vector<const Stage*> stages{};
  bool guessed = false;  ///< Whether it is speculated, and so has no map.
  int map_bytes = 0;     ///< Of a struct with its fields in order of falling size.
  int state_bytes = 0;   ///< Likewise.

  /// The stages' monoids, side by side as one.
  [[nodiscard]] Monoid product() const;
};

/// Of a generated struct with fields of those sizes.
int struct_bytes(const std::vector<int>& sizes);

/// `plan` has no obstacle, and must outlive the result.
std::vector<Level> levels_of(const Plan& plan);

}  // namespace scanjit::analysis
