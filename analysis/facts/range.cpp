// A select's branches are bounded again, a few operations deep, under what its condition says.
#include "analysis/facts/range.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <iterator>
#include <set>

#include "analysis/ir/traverse.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

constexpr int kDepth = 4;

// A bound that keeps moving jumps to the next of these: the step's constants and their neighbours.
std::set<long double> thresholds_of(const Tuple& nodes) {
  std::set<long double> thresholds = {0};
  for (const Expr node : nodes) {
    if (!node->is_constant()) continue;
    const long double number = Interval::of(node->value).low;
    thresholds.insert({number - 1, number, number + 1, 1 - number});
  }
  return thresholds;
}

Interval widened(const Interval& before, const Interval& after, Type type,
                 const std::set<long double>& thresholds) {
  Interval wide = hull(before, after);
  const Interval any = Interval::of(type);
  if (after.high > before.high) {
    const auto above = thresholds.lower_bound(after.high);
    wide.high = above == thresholds.end() ? any.high : *above;
  }
  if (after.low < before.low) {
    const auto above = thresholds.upper_bound(after.low);
    wide.low = above == thresholds.begin() ? any.low : *std::prev(above);
  }
  if (!is_float(type)) wide = {std::floor(wide.low), std::ceil(wide.high)};
  return intersection(wide, any);
}

}  // namespace

Ranges Ranges::from_start(const Operator& op) {
  constexpr std::size_t kMaxNodes = 2000;
  constexpr int kPatientRounds = 12;
  constexpr int kMaxRounds = 24;
  const Tuple nodes = post_order(op.step);
  if (nodes.size() > kMaxNodes) return {};

  std::vector<Interval> start;
  for (const Expr value : op.first ? *op.first : op.init) start.push_back(Ranges().of(value));
  std::set<long double> thresholds = thresholds_of(nodes);
  std::vector<Interval> state = start;
  for (int round = 0; round < kMaxRounds; ++round) {
    if (round == kPatientRounds) thresholds = {0};
    Ranges ranges(state);
    std::vector<Interval> reached;
    std::vector<Interval> wider;
    for (std::size_t i = 0; i < state.size(); ++i) {
      reached.push_back(hull(start[i], ranges.of(op.step[i])));
      wider.push_back(widened(state[i], reached[i], op.state[i].type, thresholds));
    }
    if (wider == state) return Ranges(std::move(reached));
    state = std::move(wider);
  }
  return {};
}

Interval Ranges::of(Expr node) {
  for (Tuple pending = {node}; !pending.empty();) {
    const Expr next = pending.back();
    const std::size_t waiting = pending.size();
    if (!known_.contains(next)) {
      std::ranges::copy_if(next->operands, std::back_inserter(pending),
                           [&](Expr operand) { return !known_.contains(operand); });
      if (pending.size() > waiting) continue;
      known_[next] = derive({}, next, kDepth);
    }
    pending.pop_back();
  }
  return known_.at(node);
}

Interval Ranges::where(Expr condition, bool holds, Expr node) {
  of(condition);
  of(node);
  Facts facts;
  assume(facts, condition, holds, kDepth);
  return given(facts, node, kDepth);
}

bool Ranges::wraps(Expr node) {
  std::vector<Interval> operands;
  for (const Expr operand : node->operands) operands.push_back(of(operand));
  return node->op != Op::Select &&
         !unwrapped_result(node, operands).within(Interval::of(node->type));
}

// NOLINTBEGIN(misc-no-recursion): `depth` bounds it.

// Facts that contradict each other describe no row, so that any bounds will do.
Interval Ranges::given(const Facts& facts, Expr node, int depth) const {
  Interval bounds = known_.at(node);
  const auto narrow = [&](const Interval& other) {
    if (const Interval both = intersection(bounds, other); !both.empty()) bounds = both;
  };
  if (depth > 0 && !facts.empty() && node->op != Op::Array) narrow(derive(facts, node, depth));
  for (const auto& [subject, fact] : facts) {
    if (subject == node) narrow(fact);
  }
  return bounds;
}

Interval Ranges::derive(const Facts& facts, Expr node, int depth) const {
  if (node->is(Role::State) && !state_.empty()) return state_[node->variable.index];
  if (node->op == Op::Select) {
    const auto branch = [&](bool holds) {
      Facts more = facts;
      assume(more, node[0], holds, depth);
      const bool never = std::ranges::any_of(more, [&](const auto& fact) {
        const Interval both = intersection(known_.at(fact.first), fact.second);
        return both.empty() && !both.nan;
      });
      return never ? Interval{1, 0} : given(more, node[holds ? 1 : 2], depth - 1);
    };
    const Interval either = hull(branch(true), branch(false));
    return either.empty() ? Interval::of(node->type) : either;
  }
  std::vector<Interval> operands;
  for (const Expr operand : node->operands) operands.push_back(given(facts, operand, depth - 1));
  const Interval bounds = unwrapped_result(node, operands);
  return bounds.within(Interval::of(node->type)) ? bounds : Interval::of(node->type);
}

void Ranges::assume(Facts& facts, Expr condition, bool holds, int depth) const {
  if (depth > 0 && (condition->op == Op::Not || condition->op == (holds ? Op::And : Op::Or))) {
    for (const Expr operand : condition->operands) {
      assume(facts, operand, holds != (condition->op == Op::Not), depth - 1);
    }
  }
  if (!is_comparison(condition->op)) return;

  const Expr left = condition[holds ? 0 : 1];
  const Expr right = condition[holds ? 1 : 0];
  const Interval a = given(facts, left, 0);
  const Interval b = given(facts, right, 0);
  const bool whole = !is_float(left->type);
  if (condition->op == Op::Eq) {
    const auto without = [&](Interval bounds, const Interval& point) {
      if (!whole || point.low != point.high) return bounds;
      return Interval{bounds.low + (bounds.low == point.low ? 1 : 0),
                      bounds.high - (bounds.high == point.low ? 1 : 0)};
    };
    facts.emplace_back(left, holds ? b : without(a, b));
    facts.emplace_back(right, holds ? a : without(b, a));
    return;
  }
  // `left` is below `right`, unless the comparison failed because one of them is NaN.
  const long double gap = whole && holds == (condition->op == Op::Lt) ? 1 : 0;
  if (holds || !b.nan) facts.emplace_back(left, Interval{a.low, b.high - gap, !holds});
  if (holds || !a.nan) facts.emplace_back(right, Interval{a.low + gap, b.high, !holds});
}

// NOLINTEND(misc-no-recursion)

}  // namespace scanjit::analysis
