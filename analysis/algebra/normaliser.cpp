// Homogeneity is proved by giving every node of the divisor a degree.
#include "analysis/algebra/normaliser.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <unordered_map>
#include <utility>

#include "analysis/facts/rewrite.hpp"
#include "analysis/ir/traverse.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

// Scaling leaves zero and infinity as they are, so those have any degree.
constexpr double kAnyDegree = std::numeric_limits<double>::infinity();
constexpr double kNoDegree = std::numeric_limits<double>::quiet_NaN();

double common(double a, double b) {
  return a == kAnyDegree ? b : b == kAnyDegree || a == b ? a : kNoDegree;
}

double degree_from(Expr node, const std::unordered_map<Expr, double>& degrees) {
  if (node->is_constant()) {
    const auto number = node->value.as<double>();
    return is_float(node->type) && (number == 0 || std::isinf(number)) ? kAnyDegree : 0;
  }
  if (node->op == Op::Variable) return node->is(Role::Parameter) ? 0 : kNoDegree;
  const auto of = [&](std::size_t operand) { return degrees.at(node[operand]); };
  if (std::ranges::all_of(node->operands, [&](Expr each) { return degrees.at(each) == 0; }))
    return 0;
  switch (node->op) {
    case Op::Cast: return is_float(node->type) ? of(0) : kNoDegree;
    case Op::Neg:
    case Op::Fabs: return of(0);
    case Op::Add:
    case Op::Sub:
    case Op::Fmin:
    case Op::Fmax:
    case Op::Hypot: return common(of(0), of(1));
    case Op::Mul: return of(0) + of(1);
    case Op::Div: return of(0) - of(1);
    case Op::Fma: return common(of(0) + of(1), of(2));
    case Op::Sqrt: return of(0) / 2;
    case Op::Cbrt: return of(0) / 3;
    case Op::Pow: return node[1]->is_constant() ? of(0) * node[1]->value.as<double>() : kNoDegree;
    case Op::Eq:
    case Op::Lt:
    case Op::Le: return std::isnan(common(of(0), of(1))) ? kNoDegree : 0;
    case Op::Select: return of(0) == 0 ? common(of(1), of(2)) : kNoDegree;
    default: return kNoDegree;
  }
}

bool is_homogeneous(const Normaliser& normaliser) {
  std::unordered_map<Expr, double> degrees;
  for (const Expr node : normaliser.vector) degrees[node] = 1;
  const auto is_known = [&](Expr node) { return degrees.contains(node); };
  for (const Expr node : post_order(Tuple{normaliser.divisor}, is_known))
    degrees[node] = degree_from(node, degrees);
  return degrees.at(normaliser.divisor) == 1;
}

// `value` as `y / h` or `y * (1 / h)`. Nulls if it is neither.
std::pair<Expr, Expr> as_quotient(const Component& component, Expr value) {
  while (value->op == Op::Cast) value = value[0];
  if (value->op == Op::Div) return {value[0], value[1]};
  for (std::size_t side = 0; side < 2 && value->op == Op::Mul; ++side) {
    Expr factor = value[side];
    while (factor->op == Op::Cast) factor = factor[0];
    if (factor->op == Op::Div && equals(factor[0], 1) && component.is_dependent(factor))
      return {value[1 - side], factor[1]};
  }
  return {};
}

// A quotient may be taken in a wider type than the one that the divisor reads.
Expr narrowest(Expr node) {
  return node->op == Op::Cast && node[0]->type == Type::F32 ? node[0] : node;
}

}  // namespace

std::optional<Normaliser> find_normaliser(const Component& component) {
  Normaliser normaliser;
  for (const Expr value : component.step()) {
    const auto [above, below] = as_quotient(component, value);
    if (!above || !component.is_dependent(above)) return std::nullopt;
    if (normaliser.divisor && below != normaliser.divisor) return std::nullopt;
    normaliser.vector.push_back(narrowest(above));
    normaliser.divisor = below;
  }
  if (!is_homogeneous(normaliser)) return std::nullopt;
  return normaliser;
}

bool is_multiple(const Component& component, const Normaliser& normaliser) {
  Tuple factors;
  for (std::size_t i = 0; i < component.size(); ++i) {
    Expr value = component.step()[i];
    while (value->op == Op::Cast) value = value[0];
    const Expr wanted = narrowest(normaliser.vector[i]);
    if (value == wanted) continue;
    const bool scales = value->op == Op::Div || value->op == Op::Mul;
    if (!scales || narrowest(value[0]) != wanted || !is_fixed(component, value[1], false))
      return false;
    factors.push_back(value[1]);
  }
  return factors.empty() || factors == Tuple(component.size(), factors.front());
}

Tuple with_vector(const Tuple& roots, const Normaliser& normaliser, const Tuple& values) {
  return substitute(roots, [&](Expr node) {
    const auto found = std::ranges::find(normaliser.vector, node);
    if (found == normaliser.vector.end()) return Expr();
    return cast(node->type, values[found - normaliser.vector.begin()]);
  });
}

}  // namespace scanjit::analysis
