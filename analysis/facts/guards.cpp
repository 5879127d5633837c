// Assumes the conditions of the outermost selects, and sees which leave the state as it was.
#include "analysis/facts/guards.hpp"

#include <ranges>

#include "analysis/ir/build.hpp"
#include "analysis/ir/traverse.hpp"

namespace scanjit::analysis {

using namespace ir;

Guarded split_guards(const Component& component) {
  constexpr int kMaxTries = 8;
  Guarded guarded{component.graph().constant(Value::of(true)), component};
  int tries = 0;
  for (const Expr node : std::views::reverse(component.dependents())) {
    if (node->op != Op::Select || component.is_dependent(node[0])) continue;
    if (++tries > kMaxTries) break;
    const auto assuming = [&](bool holds) {
      return substitute(guarded.step.step(), [&](Expr each) {
        return each == node[0] ? constant_like(each, holds) : Expr();
      });
    };
    for (const bool skips : {false, true}) {
      if (assuming(skips) != component.state()) continue;
      guarded = {guarded.when & (skips ? ~node[0] : node[0]),
                 component.with_step(assuming(!skips))};
      break;
    }
  }
  return guarded;
}

}  // namespace scanjit::analysis
