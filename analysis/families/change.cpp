// For an integer this is `last = x`. A real keeps the sign of the first of several zeros, so a map
// has the value that its rows end on, and whether they changed value among themselves.
#include "analysis/families/change.hpp"

#include "analysis/facts/guards.hpp"
#include "analysis/facts/rewrite.hpp"
#include "analysis/ir/traverse.hpp"

namespace scanjit::analysis {

using namespace ir;

Match match_change(const Component& component) {
  const Expr state = component.state().front();
  if (component.size() != 1 || !is_float(state->type)) return Decline{};
  const Guarded guarded = split_guards(component);
  const Expr step = guarded.step.step().front();
  if (step->op != Op::Select || step[1] != state || component.is_dependent(step[2]) ||
      (step[0] != eq(state, step[2]) && step[0] != eq(step[2], state))) {
    return Decline{};
  }

  Graph& graph = component.graph();
  const auto value = [&](Role map) { return graph.variable(map, 0, state->type); };
  const auto written = [&](Role map) { return graph.variable(map, 1, Type::Bool); };
  const auto changed = [&](Role map) { return graph.variable(map, 2, Type::Bool); };
  const auto replaces = [&](Role map, Expr old) {
    return written(map) & (changed(map) | ~eq(old, value(map)));
  };
  const Expr changes = replaces(Role::Then, value(Role::Map));
  Monoid monoid{
      .family = "overwrite",
      .algebra = "by the rows that differ",
      .fields = {{"value", state->type}, {"written", Type::Bool}, {"changed", Type::Bool}},
      .encode = {step[2], guarded.when, graph.constant(Value::of(false))},
      .compose = {select(written(Role::Map) & ~changes, value(Role::Map), value(Role::Then)),
                  written(Role::Map) | written(Role::Then),
                  select(written(Role::Map), changed(Role::Map) | changes, changed(Role::Then))},
      .decode = {select(replaces(Role::Map, state), value(Role::Map), state)},
      .fidelity = Monoid::Fidelity::Exact};
  monoid.extend = substitute(monoid.compose, Role::Then, monoid.encode);
  return monoid;
}

}  // namespace scanjit::analysis
