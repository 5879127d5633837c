// Delays are recalled from rows that have no derived columns yet, so their steps stay as they are.
#include "analysis/transforms/derive.hpp"

#include <algorithm>
#include <map>
#include <unordered_set>

#include "analysis/algebra/cost.hpp"
#include "analysis/facts/effort.hpp"
#include "analysis/facts/work.hpp"
#include "analysis/ir/traverse.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

// Every byte shortens a GPU's chunks.
constexpr int kMaxBytes = 24;

// What the passes before the replay compute.
Tuple summarised(const Plan& plan) {
  Tuple roots;
  for (const Stage& stage : plan.stages) {
    if (const Monoid* monoid = stage.monoid()) {
      std::ranges::copy(extension_of(*monoid, plan.op.step).roots, std::back_inserter(roots));
    } else if (std::holds_alternative<Guess>(stage.method)) {
      for (const int variable : stage.variables) roots.push_back(plan.op.step[variable]);
    }
  }
  return roots;
}

// The last costly operations before a carried variable is needed, from the costliest down.
auto candidates(const Plan& plan, const std::function<bool(Expr)>& is_costly) {
  StateSet carried;
  Tuple steps;
  for (const Stage& stage : plan.stages) {
    for (const int variable : stage.variables) {
      carried[variable] = stage.level >= 0;
      if (stage.level >= 0) steps.push_back(plan.op.step[variable]);
    }
  }
  const Tuple repeated = post_order(summarised(plan));
  const std::unordered_set<Expr> is_repeated(repeated.begin(), repeated.end());
  const std::unordered_set<Expr> uniform = uniform_nodes(steps);
  const auto ends_costly = [&](Expr node) {
    for (const Type type = node->type; !is_costly(node); node = node[0]) {
      const bool narrows = !node->operands.empty() && size_of(type) < size_of(node[0]->type);
      if (!narrows || node->op == Op::Index) return false;
    }
    return true;
  };
  Tuple found;
  post_order(steps, [&](Expr node) {
    if (uniform.contains(node)) return true;
    if ((node->reads & carried).any() || !is_repeated.contains(node) || !ends_costly(node))
      return false;
    if (std::ranges::count(found, node) == 0) found.push_back(node);
    return true;
  });
  std::multimap<double, Expr, std::greater<>> by_effort;
  for (const Expr node : found) by_effort.emplace(effort_of({node}), node);
  return by_effort;
}

}  // namespace

void derive_columns(Bound& bound, const std::function<bool(Expr)>& is_costly) {
  Plan& plan = bound.plan;
  int bytes = 0;
  for (const auto& [effort, value] : candidates(plan, is_costly)) {
    bytes += size_of(value->type);
    if (bytes <= kMaxBytes) bound.derived.push_back(value);
  }
  if (bound.derived.empty()) return;
  const auto apply = [&](const Tuple& function) {
    return substitute(function, [&](Expr node) {
      const auto place = std::ranges::find(bound.derived, node) - bound.derived.begin();
      if (place == std::ssize(bound.derived)) return Expr();
      return node->graph->variable(Role::Column, static_cast<int>(bound.inputs.size() + place),
                                   node->type);
    });
  };
  const Tuple step = apply(plan.op.step);
  plan.seam.track = apply(plan.seam.track);
  if (plan.seam.lifts) plan.seam.lifts = apply({plan.seam.lifts}).front();
  for (Stage& stage : plan.stages) {
    if (stage.level < 0 && !std::holds_alternative<Unread>(stage.method)) continue;
    for (const int variable : stage.variables) plan.op.step[variable] = step[variable];
    if (auto* monoid = std::get_if<Monoid>(&stage.method)) {
      monoid->encode = apply(monoid->encode);
      monoid->extend = apply(monoid->extend);
    }
  }
}

}  // namespace scanjit::analysis
