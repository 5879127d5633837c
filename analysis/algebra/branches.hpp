// Takes a step apart by the conditions that its rows decide.
#pragma once

#include <optional>
#include <vector>

#include "analysis/facts/component.hpp"

namespace scanjit::analysis {

/// A row takes the first branch whose condition holds. That of the last always does.
struct Branch {
  ir::Expr when;
  Component step;  ///< It has no select on a coefficient, and no Bool as a factor.
};

/// Nothing if a row has to pass more than four conditions.
std::optional<std::vector<Branch>> split_branches(const Component& component);

/// `values[i]` on the rows that take branch `i`, where `either(condition, a, b)` is a select.
template <class T, class Either>
T join_branches(const std::vector<Branch>& branches, const std::vector<T>& values, Either either) {
  T joined = values.back();
  for (std::size_t i = values.size() - 1; i-- > 0;)
    joined = either(branches[i].when, values[i], joined);
  return joined;
}

}  // namespace scanjit::analysis
