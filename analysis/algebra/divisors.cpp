// Decides each test of a divisor against zero, and lets constant folding do the rest.
#include "analysis/algebra/divisors.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "analysis/facts/probe.hpp"
#include "analysis/facts/rewrite.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

Expr without(Op op, Expr node) {
  while (node->op == Op::Cast || node->op == op) node = node[0];
  return node;
}

// A norm is as often tested by its square, and a determinant by its magnitude.
Expr core(Expr node) { return without(Op::Sqrt, without(Op::Fabs, node)); }

bool is_within(const Component& component, Expr node, double floor) {
  if (!is_float(node->type) ||
      !(floor > 0 ? is_fixed(component, node, false) : node->is_constant()))
    return false;
  return std::abs(Probe(component.op())(Interpreter(Tuple{node})).front().as<double>()) <= floor;
}

Component decided(const Component& component, double floor, bool large) {
  Tuple guarded;
  for (const Expr divisor : divisors_of(component)) {
    guarded.push_back(core(divisor));
    // A guard may stand between a value and the division, as in `max(total, 1e-30)`.
    if (divisor->op != Op::Select && divisor->op != Op::Fmax) continue;
    for (const Expr operand : divisor->operands) guarded.push_back(core(operand));
  }
  return component.with_step(rewrite(component, [&](Expr node, Tuple operands) {
    const bool tests = is_comparison(node->op) || node->op == Op::Fmax;
    for (std::size_t side = 0; tests && side < 2; ++side) {
      if (!component.is_dependent(node[side]) ||
          std::ranges::count(guarded, core(node[side])) == 0 ||
          !is_within(component, node[1 - side], floor)) {
        continue;
      }
      if (node->op == Op::Fmax) return operands[large ? side : 1 - side];
      return constant_like(node, large == (node->op != Op::Eq && side == 1));
    }
    return rebuild(node, std::move(operands));
  }));
}

}  // namespace

Tuple divisors_of(const Component& component) {
  Tuple divisors;
  for (const Expr node : component.dependents()) {
    if (node->op != Op::Div || !is_float(node->type) || !component.is_dependent(node[1])) continue;
    const Expr divisor = without(Op::Sqrt, node[1]);
    if (is_float(divisor->type) && std::ranges::count(divisors, divisor) == 0)
      divisors.push_back(divisor);
  }
  return divisors;
}

Component without_zero_guards(const Component& component, double floor) {
  return decided(component, floor, true);
}

Component when_guarded(const Component& component, double floor) {
  return decided(component, floor, false);
}

}  // namespace scanjit::analysis
