// A map is the best value that its rows offer. It is chosen by the user's own expression, so ties
// and signed zeros come out as in the loop, and these maps are exact.
#include "analysis/families/extremum.hpp"

#include <limits>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "analysis/algebra/reset.hpp"
#include "analysis/facts/choice.hpp"
#include "analysis/facts/rewrite.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

// The choices between the state and a coefficient that a step makes, on any of its branches.
struct Choices {
  Choice sample{};
  std::unordered_map<Expr, Choice> by_result{};
};

std::optional<Choices> find_choices(const Component& component) {
  Choices choices;
  std::unordered_set<Expr> seen;
  for (Tuple pending = component.step(); !pending.empty();) {
    const Expr node = pending.back();
    pending.pop_back();
    if (!component.is_dependent(node) || node->op == Op::Variable || !seen.insert(node).second) {
      continue;
    }
    if (node->op == Op::Select && !component.is_dependent(node[0])) {
      pending.insert(pending.end(), {node[1], node[2]});
      continue;
    }
    const std::optional<Choice> choice = as_choice(component, node);
    if (!choice || component.is_dependent(choice->offered)) return std::nullopt;
    if (choices.sample.result && choice->preference != choices.sample.preference) {
      return std::nullopt;
    }
    choices.sample = *choice;
    choices.by_result[node] = *choice;
    pending.push_back(choice->held);
  }
  if (!choices.sample.result) return std::nullopt;
  return choices;
}

// The state that gives way to any offered number.
Value weakest(Type type, const Preference& preference) {
  return dispatch(type, [&]<class T>(T) {
    using Limits = std::numeric_limits<T>;
    if constexpr (Limits::has_infinity) {
      if (preference.leaves_nan) return Value::of(Limits::quiet_NaN());
      return Value::of(preference.larger ? -Limits::infinity() : Limits::infinity());
    } else {
      return Value::of(preference.larger ? Limits::min() : Limits::max());
    }
  });
}

// The step from the weakest state, without the choices whose outcome is then known.
Tuple best_offer(const Component& component, const Choices& choices) {
  const Type type = component.state().front()->type;
  const Preference& preference = choices.sample.preference;
  const Expr start = component.graph().constant(weakest(type, preference));
  const bool takes_anything = !is_float(type) || preference.leaves_nan;
  std::unordered_map<Expr, Expr> values;
  return rewrite(component, [&](Expr node, Tuple operands) {
    const auto choice = choices.by_result.find(node);
    if (takes_anything && choice != choices.by_result.end() &&
        values.at(choice->second.held) == start) {
      return values[node] = choice->second.offered;
    }
    return values[node] = node->op == Op::Variable ? start : rebuild(node, std::move(operands));
  });
}

// Spells out that an offered NaN is a reset.
Component with_nan_resets(const Component& component, const Choices& choices) {
  return component.with_step(rewrite(component, [&](Expr node, Tuple operands) {
    const Expr rebuilt = rebuild(node, std::move(operands));
    if (!choices.by_result.contains(node)) return rebuilt;
    const Expr offered = choices.by_result.at(node).offered;
    return select(is_nan(offered), offered, rebuilt);
  }));
}

}  // namespace

Match match_extremum(const Component& component) {
  if (component.size() != 1) return Decline{};
  const auto found = find_choices(component);
  if (!found) return Decline{};
  const Choices& choices = *found;
  const Preference preference = choices.sample.preference;

  // `s > x ? s : x` takes a NaN and drops it on the next row, so it starts again there. In a map
  // that does not reset, NaN is then free to mean that no row offered anything.
  const bool nan_resets = preference.takes_nan && preference.leaves_nan;
  const Reset reset = split_reset(nan_resets ? with_nan_resets(component, choices) : component);
  const auto offer = [&](Expr held, Expr best) {
    const Expr chosen = choices.sample.between(held, best);
    return nan_resets ? select(is_nan(best), held, chosen) : chosen;
  };

  Graph& graph = component.graph();
  const Expr state = component.state().front();
  Monoid monoid{.family = "extremum",
                .algebra = preference.larger ? "keeping the maximum" : "keeping the minimum",
                .fidelity = Monoid::Fidelity::Exact};
  const int field = add_field(monoid, preference.larger ? "largest" : "smallest", state->type);
  const Expr best = graph.variable(Role::Map, field, state->type);
  monoid.encode = best_offer(component, choices);
  monoid.extend = step_from(reset.rest, {best});
  monoid.compose = {offer(best, graph.variable(Role::Then, field, state->type))};
  monoid.decode = {offer(state, best)};
  return with_reset(std::move(monoid), reset, {.store = reset.fresh, .load = {best}});
}

}  // namespace scanjit::analysis
