// A map is the last value written, and whether there was one.
#include "analysis/families/overwrite.hpp"

#include <utility>

#include "analysis/algebra/reset.hpp"
#include "analysis/facts/rewrite.hpp"

namespace scanjit::analysis {

using namespace ir;

Match match_overwrite(const Component& component) {
  if (component.size() != 1) return Decline{};
  const Type type = component.state().front()->type;
  Monoid monoid{.family = "overwrite", .fidelity = Monoid::Fidelity::Exact};
  const int field = add_field(monoid, "value", type);
  const Expr value = component.graph().variable(Role::Map, field, type);

  const Reset reset = split_reset(component);
  if (equals(reset.when, true)) {
    monoid.algebra = "by every row";
    monoid.encode = monoid.extend = reset.fresh;
    monoid.compose = {component.graph().variable(Role::Then, field, type)};
    monoid.decode = {value};
    return monoid;
  }

  if (reset.rest.step() != component.state()) return Decline{};
  monoid.algebra = reset.happens() ? "by some rows" : "by no row";
  monoid.encode = reset.happens() ? reset.fresh : Tuple{constant_like(value, 0)};
  monoid.extend = monoid.compose = {value};
  monoid.decode = component.state();
  return with_reset(std::move(monoid), reset, {.store = reset.fresh, .load = {value}});
}

}  // namespace scanjit::analysis
