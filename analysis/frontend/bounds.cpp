// Interval arithmetic over the IR's integers, with a Bool as 0 or 1.
#include "analysis/frontend/bounds.hpp"

#include <algorithm>
#include <cstdint>

#include "analysis/ir/build.hpp"

namespace scanjit::analysis::frontend {
namespace {

using ir::Op;

// A loop's bound is close to its test. Anything further away may have any value of its type.
constexpr int kMaxDepth = 24;

}  // namespace

ir::Expr Bounds::decide(ir::Expr condition) {
  if (condition->is_constant()) return condition;
  const auto [low, high] = range_of(condition, 0);
  return low == high ? constant_like(condition, low != 0) : condition;
}

Bounds::Range Bounds::whole(ir::Type type) {
  const Wide count = Wide{1} << bits_of(type);
  return is_signed_integer(type) ? Range{-count / 2, count / 2 - 1} : Range{0, count - 1};
}

Bounds::Range Bounds::range_of(ir::Expr node, int depth) {
  if (const auto found = known_.find(node); found != known_.end()) return found->second;
  const Range all = whole(node->type);
  if (depth > kMaxDepth) return all;
  const Range range = derive(node, depth + 1);
  const bool wraps = range.low < all.low || range.high > all.high;
  return known_[node] = wraps ? all : range;
}

// The value as if nothing wrapped.
Bounds::Range Bounds::derive(ir::Expr node, int depth) {
  const Range all = whole(node->type);
  if (node->is_constant()) {
    const Wide value = is_signed_integer(node->type) ? Wide{node->value.as<std::int64_t>()}
                                                     : Wide{node->value.bits};
    return {value, value};
  }
  if (node->op == Op::Variable || is_float(node[0]->type)) return all;
  if (node->op == Op::Select) {
    const Range a = of_choice(node, true, depth);
    const Range b = of_choice(node, false, depth);
    return {std::min(a.low, b.low), std::max(a.high, b.high)};
  }
  const Range a = range_of(node[0], depth);
  if (node->op == Op::Array) {
    Range hull = a;
    for (const ir::Expr element : node->operands) {
      const auto [low, high] = range_of(element, depth);
      hull = {std::min(hull.low, low), std::max(hull.high, high)};
    }
    return hull;
  }
  const Range b = range_of(node->operands.back(), depth);
  const bool is_bool = node->type == ir::Type::Bool;
  switch (node->op) {
    case Op::Cast:
    case Op::Index: return a;
    case Op::Neg: return {-a.high, -a.low};
    case Op::Add: return {a.low + b.low, a.high + b.high};
    case Op::Sub: return {a.low - b.high, a.high - b.low};
    case Op::Rem:
      if (!node[1]->is_constant() || b.low <= 0) return all;
      return {a.low < 0 ? 1 - b.low : 0, b.low - 1};
    case Op::Not: return is_bool ? Range{1 - a.high, 1 - a.low} : all;
    case Op::Or: return is_bool ? Range{a.low | b.low, a.high | b.high} : all;
    case Op::And:
      if (a.low < 0 && b.low < 0) return all;
      return {is_bool ? a.low & b.low : 0,
              std::min(a.low < 0 ? all.high : a.high, b.low < 0 ? all.high : b.high)};
    case Op::Eq: return {0, a.low <= b.high && b.low <= a.high ? 1 : 0};
    case Op::Lt: return {a.high < b.low ? 1 : 0, a.low < b.high ? 1 : 0};
    case Op::Le: return {a.high <= b.low ? 1 : 0, a.low <= b.high ? 1 : 0};
    case Op::Popcount:
    case Op::CountlZero:
    case Op::CountrZero: return {0, bits_of(node->type)};
    default: return all;
  }
}

// One arm of a select, narrowed by a comparison that has the arm as an operand.
Bounds::Range Bounds::of_choice(ir::Expr select, bool taken, int depth) {
  const ir::Expr test = select[0];
  const ir::Expr arm = select[taken ? 1 : 2];
  Range range = range_of(arm, depth);
  if ((test->op != Op::Lt && test->op != Op::Le) || is_float(test[0]->type)) return range;

  const auto is_arm = [&](ir::Expr operand) {
    const Range from = whole(operand->type);
    const Range to = whole(arm->type);
    return operand == arm ||
           (arm->op == Op::Cast && arm[0] == operand && to.low <= from.low && from.high <= to.high);
  };
  const ir::Expr lesser = test[taken ? 0 : 1];
  const ir::Expr greater = test[taken ? 1 : 0];
  // An arm that is never chosen keeps one of its values, so that no range is empty.
  if (is_arm(lesser)) range.high = std::clamp(range_of(greater, depth).high, range.low, range.high);
  if (is_arm(greater)) range.low = std::clamp(range_of(lesser, depth).low, range.low, range.high);
  return range;
}

}  // namespace scanjit::analysis::frontend
