// Splits the conditions of selects into the part that the row decides and the part that it cannot.
#include "analysis/families/common/normal_form.hpp"

#include <optional>
#include <unordered_map>
#include <utility>

#include "analysis/families/common/range.hpp"
#include "analysis/families/common/rewrite.hpp"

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

// NOLINTBEGIN(misc-no-recursion): `depth` bounds it.

// Drops the branches that a known condition rules out. They are what `else if` leaves behind in
// `if (up && s < 3) ++s; else if (!up && s > 0) --s;`.
class Pruner {
 public:
  Expr under(Expr condition, bool holds, Expr node, int depth = 4) {
    if (node->op != Op::Select || depth == 0) return node;
    if (const std::optional<bool> outcome = implied(condition, holds, node[0], 2)) {
      return under(condition, holds, node[*outcome ? 1 : 2], depth - 1);
    }
    return rebuild(node, {node[0], under(condition, holds, node[1], depth - 1),
                          under(condition, holds, node[2], depth - 1)});
  }

 private:
  std::optional<bool> implied(Expr known, bool holds, Expr test, int depth) {
    if (known == test) return holds;
    if (known->op == Op::Not) return implied(known[0], !holds, test, depth);
    if (known->op == (holds ? Op::And : Op::Or) && depth > 0) {
      const std::optional<bool> first = implied(known[0], holds, test, depth - 1);
      return first ? first : implied(known[1], holds, test, depth - 1);
    }
    if (!is_comparison(known->op) || !is_comparison(test->op)) return std::nullopt;
    if (holds && known->op == Op::Lt && test[0] == known[1] && test[1] == known[0]) return false;
    const Interval a = ranges_.where(known, holds, test[0]);
    const Interval b = ranges_.where(known, holds, test[1]);
    const bool strict = test->op == Op::Lt;
    if (strict ? a.low >= b.high : a.low > b.high) return false;
    if (test->op == Op::Eq) return a.high < b.low ? std::optional(false) : std::nullopt;
    const bool below = strict ? a.high < b.low : a.high <= b.low;
    return below && !a.nan && !b.nan ? std::optional(true) : std::nullopt;
  }

  Ranges ranges_;
};

// NOLINTEND(misc-no-recursion)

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
