// Differentiates forwards. Structural zeros keep the result small, above all at a state of zero.
#include "analysis/algebra/tangents.hpp"

#include <algorithm>
#include <utility>

#include "analysis/ir/traverse.hpp"

namespace scanjit::analysis {

using namespace ir;

bool is_algebraic(const Component& component) {
  return std::ranges::all_of(component.dependents(), [](Expr node) {
    const Op op = node->op;
    return is_float(node->type) && (op == Op::Variable || op == Op::Cast || op == Op::Sqrt ||
                                    op == Op::Fma || (op >= Op::Neg && op <= Op::Div));
  });
}

Tangents::Tangents(const Component& component, std::vector<Element> point, const RealNumbers& reals)
    : component_(&component), reals_(&reals) {
  for (std::size_t i = 0; i < point.size(); ++i)
    values_[component.state()[i]] = std::move(point[i]);
  for (const Expr node : component.dependents()) {
    if (node->op != Op::Variable) values_[node] = evaluate(node);
  }
}

Element Tangents::value(Expr node) const {
  return component_->is_dependent(node) ? values_.at(node) : reals_->coefficient(node);
}

Element Tangents::slope(Expr node, const Direction& direction) {
  Known& slopes = slopes_[direction];
  for (const std::size_t position : direction)
    slopes[component_->state()[position]] = reals_->one();
  const auto is_done = [&](Expr each) {
    return !component_->is_dependent(each) || each->op == Op::Variable || slopes.contains(each);
  };
  for (const Expr each : post_order(Tuple{node}, is_done))
    slopes[each] = differentiate(each, slopes);
  return slopes[node];
}

Element Tangents::evaluate(Expr node) const {
  const RealNumbers& reals = *reals_;
  const auto of = [&](std::size_t operand) { return value(node[operand]); };
  switch (node->op) {
    case Op::Neg: return RealNumbers::negated(of(0));
    case Op::Add: return reals.add(of(0), of(1));
    case Op::Sub: return reals.difference(of(0), of(1));
    case Op::Mul: return reals.multiply(of(0), of(1));
    case Op::Div: return reals.multiply(of(0), reals.reciprocal(of(1)));
    case Op::Fma: return reals.add(of(2), reals.multiply(of(0), of(1)));
    case Op::Sqrt: return reals.root(of(0));
    default: return of(0);
  }
}

// An operand that `slopes` lacks has none.
Element Tangents::differentiate(Expr node, Known& slopes) const {
  const RealNumbers& reals = *reals_;
  const auto of = [&](std::size_t operand) { return slopes[node[operand]]; };
  const auto of_product = [&] {
    return reals.add(reals.multiply(of(0), value(node[1])), reals.multiply(value(node[0]), of(1)));
  };
  const auto over = [&](const Element& above, const Element& below) {
    return above.empty() ? above : reals.multiply(above, reals.reciprocal(below));
  };
  switch (node->op) {
    case Op::Neg: return RealNumbers::negated(of(0));
    case Op::Add: return reals.add(of(0), of(1));
    case Op::Sub: return reals.difference(of(0), of(1));
    case Op::Mul: return of_product();
    case Op::Div:
      return over(reals.difference(of(0), reals.multiply(value(node), of(1))), value(node[1]));
    case Op::Fma: return reals.add(of(2), of_product());
    case Op::Sqrt: return over(of(0), reals.add(value(node), value(node)));
    default: return of(0);
  }
}

}  // namespace scanjit::analysis
