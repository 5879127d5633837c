// One sweep, from the roots to the variables.
#include "analysis/transforms/pullback.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "analysis/facts/rewrite.hpp"
#include "analysis/ir/derivative.hpp"
#include "analysis/ir/traverse.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

Expr scaled(Expr gradient, Expr factor) {
  if (equals(factor, -1)) return -gradient;
  if (factor->is_constant() && std::isnormal(factor->value.as<double>()))
    return gradient * cast(gradient->type, factor);
  return product_with_zeros(gradient, factor);
}

// Whether an `Index` reads that element.
Expr picks(Expr node, std::size_t element) {
  const Expr index = cast(size_of(node[1]->type) < 4 ? Type::I32 : node[1]->type, node[1]);
  const Expr own = constant_like(index, element);
  if (element == 0) return le(index, own);
  return element + 1 == node[0]->operands.size() ? le(own, index) : eq(index, own);
}

}  // namespace

Expr product_with_zeros(Expr a, Expr b) {
  const Expr zero = constant_like(a, 0);
  return select(eq(a, zero) | eq(b, constant_like(b, 0)), zero, a * cast(a->type, b));
}

Pullback::Pullback(const Source& source, Tuple roots, const Tuple& varied)
    : source_(source),
      roots_(std::move(roots)),
      nodes_(post_order(roots_)),
      varies_(varied.begin(), varied.end()) {
  for (const Expr node : nodes_) {
    const auto carries = [&](Expr operand) {
      return varies_.contains(operand) &&
             (node->op == Op::Bitcast || is_float(operand->type) == is_float(node->type));
    };
    if (node->type != Type::Bool && std::ranges::any_of(node->operands, carries))
      varies_.insert(node);
  }
}

Pullback::Gradients Pullback::operator()(const Tuple& seeds, bool wide) const {
  Gradients gradients;
  for (std::size_t i = 0; i < roots_.size(); ++i) {
    if (!seeds[i] || !varies_.contains(roots_[i])) continue;
    Expr& sum = gradients[roots_[i]];
    sum = sum ? sum + seeds[i] : seeds[i];
  }
  for (const Expr node : std::views::reverse(nodes_)) {
    if (node->op == Op::Variable) continue;
    if (const auto own = gradients.extract(node)) pass_on(node, own.mapped(), wide, gradients);
  }
  return gradients;
}

void Pullback::pass_on(Expr node, Expr gradient, bool wide, Gradients& gradients) const {
  if (node->op == Op::Bitcast) {
    throw Refusal({{Severity::Error, "no-gradient",
                    "a gradient cannot pass through the bits of a number, as in this `bit_cast`",
                    source_.locate(node->span)}});
  }
  const Expr zero = constant_like(gradient, 0);
  const auto share_of = [&](std::size_t i) {
    switch (node->op) {
      case Op::Cast: return wide ? gradient : cast(node[0]->type, gradient);
      case Op::Select: return select(i == 1 ? node[0] : ~node[0], gradient, zero);
      case Op::Index: return select(picks(node, i), gradient, zero);
      default: break;
    }
    const Expr factor = derivative(node, i);
    return factor ? scaled(gradient, factor) : Expr();
  };
  const Tuple& operands = (node->op == Op::Index ? node[0] : node)->operands;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (!is_float(operands[i]->type) || !varies_.contains(operands[i])) continue;
    const Expr share = share_of(i);
    if (!share) continue;
    Expr& sum = gradients[operands[i]];
    sum = sum ? sum + share : share;
  }
}

}  // namespace scanjit::analysis
