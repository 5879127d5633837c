// A select is tried at one tie, with arbitrary values for all else.
#include "analysis/facts/continuity.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/ir/nearby.hpp"

namespace scanjit::analysis {

using namespace ir;

bool jumps(Expr node) {
  return !is_float(node->type) || (node->op >= Op::Floor && node->op <= Op::Rint) ||
         node->op == Op::Fmod || node->op == Op::Remainder;
}

bool tests_finiteness(Expr node) {
  const auto is_infinite = [](Expr side) {
    return side->is_constant() && std::isinf(side->value.as<double>());
  };
  return is_comparison(node->op) &&
         (node[0] == node[1] || is_infinite(node[0]) || is_infinite(node[1]));
}

bool results_meet(Expr select, Expr test) {
  if (!is_comparison(test->op)) return false;
  const Expr a = test[0];
  const Expr b = test[1];
  if (!is_float(a->type)) return false;
  const Value tie = a->is_constant()   ? a->value
                    : b->is_constant() ? b->value
                                       : Value::of(1.75).to(a->type);
  const int first = a->is_constant() ? b->id : b->is_constant() ? a->id : std::min(a->id, b->id);
  const auto assumed = [&](Expr node) -> std::optional<Value> {
    if (node == a || node == b) return tie;
    // An earlier node cannot depend on either side, so any value will do.
    if (node->op == Op::Array || (node->id > first && node->op != Op::Variable))
      return std::nullopt;
    return Value::of(2.5 + node->id).to(node->type);
  };
  const std::optional<Value> one = evaluate_nearby(select[1], assumed);
  const std::optional<Value> other = evaluate_nearby(select[2], assumed);
  return one && other && one->as<double>() == other->as<double>();
}

}  // namespace scanjit::analysis
