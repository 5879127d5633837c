// Splits an operator's state into the groups of variables that depend on each other.
#pragma once

#include <vector>

#include "analysis/ir/operator.hpp"

namespace scanjit::analysis {

struct Dependencies {
  /// For each state variable, those that its step reads.
  std::vector<std::vector<int>> reads{};
  /// The strongly connected components, each sorted, and each after those that it reads.
  std::vector<std::vector<int>> components{};
};

Dependencies find_dependencies(const Operator& op);

}  // namespace scanjit::analysis
