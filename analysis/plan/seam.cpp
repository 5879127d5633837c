// Integers and most guesses are compared bit for bit, and rounded stages within their tolerance.
#include "analysis/plan/seam.hpp"

#include "analysis/ir/build.hpp"
#include "analysis/plan/closeness.hpp"
#include "analysis/plan/scales.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

Closeness compare(SeamCheck& check, const Component& component, const Stage& stage) {
  if (!stage.rounds()) {
    const Expr same = stage.guesses_nearly() ? near_state(component, add_origins(check, component))
                                             : same_state(component, stage.monoid() != nullptr);
    return {same, same};
  }
  for (const RestPoint& point : stage.rest_points) {
    if (point.lifts) check.lifts = check.lifts ? check.lifts | point.lifts : point.lifts;
  }
  const bool any_finite = stage.monoid()->tolerance.any_finite;
  return closeness(component, stage,
                   any_finite ? Tuple() : add_tolerances(check, component, stage));
}

}  // namespace

SeamCheck make_seam_check(const Plan& plan) {
  SeamCheck check;
  for (const Stage& stage : plan.stages) {
    const auto* monoid = stage.monoid();
    const bool guessed = std::holds_alternative<Guess>(stage.method);
    check.stages.emplace_back();
    if (!guessed && (monoid == nullptr || monoid->fidelity == Monoid::Fidelity::Exact)) continue;
    const auto [agrees, harmless] = compare(check, Component(plan.op, stage.variables), stage);
    check.stages.back() = agrees;
    check.agrees = check.agrees ? check.agrees & agrees : agrees;
    check.harmless = check.harmless ? check.harmless & harmless : harmless;
  }
  if (!check.lifts) check.harmless = {};
  return check;
}

}  // namespace scanjit::analysis
