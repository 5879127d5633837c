// A step's values and derivatives at one state, as coefficients.
#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include "analysis/algebra/reals.hpp"

namespace scanjit::analysis {

/// Whether the step has only `+`, `-`, `*`, `/` and roots of real numbers.
bool is_algebraic(const Component& component);

/// For an algebraic step. It works out only the slopes that it is asked for.
class Tangents {
 public:
  /// The positions of some of the component's variables, which all move at a rate of one.
  using Direction = std::vector<std::size_t>;

  /// `point` has an element for each variable.
  Tangents(const Component& component, std::vector<Element> point, const RealNumbers& reals);

  /// These two take any node of the step.
  [[nodiscard]] Element value(ir::Expr node) const;
  Element slope(ir::Expr node, const Direction& direction);

 private:
  using Known = std::unordered_map<ir::Expr, Element>;

  [[nodiscard]] Element evaluate(ir::Expr node) const;
  Element differentiate(ir::Expr node, Known& slopes) const;

  const Component* component_;
  const RealNumbers* reals_;
  Known values_;
  std::map<Direction, Known> slopes_;
};

}  // namespace scanjit::analysis
