// Splits the conditions of selects into the part that the row decides and the part that it cannot.
#include "analysis/facts/normal_form.hpp"

#include <unordered_map>
#include <utility>

#include "analysis/facts/pruner.hpp"
#include "analysis/facts/rewrite.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

// The condition `settled ? outcome : test`, of which only `test` is dependent.
struct Condition {
  Expr settled;
  Expr outcome;
  Expr test;
};

// `condition & other` or `condition | other`, for a coefficient `other`.
Condition join(Op op, const Condition& condition, Expr other) {
  const Expr decides = op == Op::Or ? other : ~other;
  const Expr decision = constant_like(other, op == Op::Or);
  const bool first = equals(condition.settled, false);
  return {condition.settled | decides,
          first ? decision : select(decides, decision, condition.outcome), condition.test};
}

}  // namespace

Component normal_form(const Component& component) {
  const Expr no = component.graph().constant(Value::of(false));
  std::unordered_map<Expr, Condition> conditions;
  Pruner pruner;

  const auto split = [&](Expr node, Expr rebuilt) -> Condition {
    if (node->op == Op::Not) {
      const auto [settled, outcome, test] = conditions.at(node[0]);
      return {settled, ~outcome, ~test};
    }
    if (node->op == Op::And || node->op == Op::Or) {
      if (!component.is_dependent(node[0])) return join(node->op, conditions.at(node[1]), node[0]);
      if (!component.is_dependent(node[1])) return join(node->op, conditions.at(node[0]), node[1]);
    }
    return {no, no, rebuilt};
  };

  return component.with_step(rewrite(component, [&](Expr node, const Tuple& operands) {
    Expr result;
    if (node->op == Op::Select && component.is_dependent(node[0])) {
      const auto [settled, outcome, test] = conditions.at(node[0]);
      result = rebuild(node, {test, operands[1], operands[2]});
      if (!equals(settled, false)) {
        const Expr decided = select(outcome, operands[1], operands[2]);
        result = select(settled, pruner.under(settled, true, decided),
                        pruner.under(settled, false, result));
      }
    } else {
      result = rebuild(node, operands);
    }
    if (node->type == Type::Bool) conditions[node] = split(node, result);
    return result;
  }));
}

}  // namespace scanjit::analysis
