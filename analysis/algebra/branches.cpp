// Assumes the outermost condition each way, and lets constant folding do the rest.
#include "analysis/algebra/branches.hpp"

#include <ranges>

#include "analysis/ir/build.hpp"
#include "analysis/ir/traverse.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

constexpr int kMaxDepth = 4;

Expr outermost_condition(const Component& component) {
  for (const Expr node : std::views::reverse(component.dependents())) {
    if (node->op != Op::Select && node->op != Op::Mul) continue;
    for (Expr operand : node->operands) {
      while (operand->op == Op::Cast && operand->type != Type::Bool) operand = operand[0];
      if (operand->type == Type::Bool && !operand->is_constant() &&
          !component.is_dependent(operand)) {
        return operand;
      }
    }
  }
  return {};
}

// `when` leaves out the conditions that failed, since earlier branches have taken their rows.
// NOLINTNEXTLINE(misc-no-recursion)
bool add_branches(const Component& component, Expr when, int depth, std::vector<Branch>& branches) {
  const Expr condition = outermost_condition(component);
  if (!condition) {
    branches.push_back({when, component});
    return true;
  }
  const auto assuming = [&](bool holds) {
    return component.with_step(substitute(component.step(), [&](Expr node) {
      return node == condition ? constant_like(node, holds) : Expr();
    }));
  };
  return depth < kMaxDepth && add_branches(assuming(true), when & condition, depth + 1, branches) &&
         add_branches(assuming(false), when, depth + 1, branches);
}

}  // namespace

std::optional<std::vector<Branch>> split_branches(const Component& component) {
  std::vector<Branch> branches;
  if (!add_branches(component, component.graph().constant(Value::of(true)), 0, branches))
    return std::nullopt;
  return branches;
}

}  // namespace scanjit::analysis
