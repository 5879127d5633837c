// A test is decided by its spelling, or by the ranges of its sides.
#include "analysis/facts/pruner.hpp"

#include "analysis/facts/rewrite.hpp"

namespace scanjit::analysis {

using namespace ir;

// NOLINTBEGIN(misc-no-recursion): `depth` bounds it.

Expr Pruner::under(Expr condition, bool holds, Expr node, int depth) {
  if (node->op != Op::Select || depth == 0) return node;
  if (const std::optional<bool> outcome = implied(condition, holds, node[0], 2)) {
    return under(condition, holds, node[*outcome ? 1 : 2], depth - 1);
  }
  return rebuild(node, {node[0], under(condition, holds, node[1], depth - 1),
                        under(condition, holds, node[2], depth - 1)});
}

std::optional<bool> Pruner::implied(Expr known, bool holds, Expr test, int depth) {
  if (known == test) return holds;
  if (known->op == Op::Not) return implied(known[0], !holds, test, depth);
  if (known->op == (holds ? Op::And : Op::Or) && depth > 0) {
    const std::optional<bool> first = implied(known[0], holds, test, depth - 1);
    return first ? first : implied(known[1], holds, test, depth - 1);
  }
  if (!is_comparison(known->op) || !is_comparison(test->op)) return std::nullopt;
  const bool strict = test->op == Op::Lt;
  if (test[0] == known[1] && test[1] == known[0]) {
    if (holds && (strict || known->op == Op::Lt)) return false;
    const bool opposite = known->op == (strict ? Op::Le : Op::Lt) && test->op != Op::Eq;
    if (!holds && opposite && !is_float(test[0]->type)) return true;
  }
  const Interval a = ranges_.where(known, holds, test[0]);
  const Interval b = ranges_.where(known, holds, test[1]);
  if (strict ? a.low >= b.high : a.low > b.high) return false;
  if (test->op == Op::Eq) return a.high < b.low ? std::optional(false) : std::nullopt;
  const bool below = strict ? a.high < b.low : a.high <= b.low;
  return below && !a.nan && !b.nan ? std::optional(true) : std::nullopt;
}

// NOLINTEND(misc-no-recursion)

}  // namespace scanjit::analysis
