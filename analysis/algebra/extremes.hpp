// Reads a step whose branches on the state are all minima and maxima, in exact arithmetic.
#pragma once

#include <unordered_map>
#include <variant>

#include "analysis/algebra/monoid.hpp"

namespace scanjit::analysis {

/// The larger, or the smaller, of two values. They may be of other types than the node that it
/// stands for. It says nothing of NaN, and takes for granted that no integer wraps.
struct Extreme {
  bool larger = false;
  ir::Expr a{};
  ir::Expr b{};
};

struct Extremes {
  Component component;  ///< The same step in exact arithmetic, to which the nodes below belong.
  std::unordered_map<ir::Expr, Extreme> by_node{};
  ir::Tuple values{};       ///< The dependent nodes outside conditions, operands first.
  bool only_picks = false;  ///< Whether the step only compares and picks, so that nothing rounds.
};

/// Declines a step that has any other branch on the state, and with no reason one that has no
/// branch, or whose variables are not all integers or all floats.
std::variant<Extremes, Decline> find_extremes(const Component& component);

}  // namespace scanjit::analysis
