// A recursive evaluator with a budget of nodes.
#include "analysis/ir/nearby.hpp"

#include "analysis/ir/interpreter.hpp"

namespace scanjit::ir {
namespace {

constexpr int kMaxNodes = 64;

// NOLINTNEXTLINE(misc-no-recursion): `budget` bounds it.
std::optional<Value> evaluate(Expr node, const Assumptions& assumed, int& budget) {
  if (node->is_constant()) return node->value;
  if (const std::optional<Value> value = assumed(node)) return value;
  if (--budget < 0 || node->op == Op::Variable || node->op == Op::Array) return std::nullopt;
  Values operands;
  for (const Expr operand : node->operands) {
    const std::optional<Value> value = evaluate(operand, assumed, budget);
    if (!value) return std::nullopt;
    operands.push_back(*value);
  }
  return apply(node->op, node->type, operands);
}

}  // namespace

std::optional<Value> evaluate_nearby(Expr root, const Assumptions& assumed) {
  int budget = kMaxNodes;
  return evaluate(root, assumed, budget);
}

}  // namespace scanjit::ir
