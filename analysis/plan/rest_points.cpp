// A point matters always if an output magnifies the distance to it, and otherwise only in a run
// with a row that can make that distance grow again.
#include "analysis/plan/rest_points.hpp"

#include <algorithm>
#include <optional>

#include "analysis/algebra/sensitivity.hpp"
#include "analysis/facts/range.hpp"
#include "analysis/facts/rewrite.hpp"
#include "analysis/ir/traverse.hpp"
#include "analysis/plan/absorbing.hpp"
#include "analysis/plan/tiny_values.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

class Finder {
 public:
  explicit Finder(const Operator& op) : op_(&op) {}

  // Column -> whether a row can take the stage away from `point`. A constant if rows do not say.
  Expr lifts(const Stage& stage, Expr point) {
    const Component component(*op_, stage.variables);
    const auto answer = [&](bool value) { return op_->graph->constant(Value::of(value)); };
    const Tolerance& tolerance = stage.monoid()->tolerance;
    if (!tolerance.scales.empty()) return answer(tolerance.regrows);
    if (tolerance.errors == Tolerance::Errors::Largest) return answer(false);
    Expr gain = gain_of(component);
    if (!gain) return answer(true);
    gain = substitute(Tuple{gain}, [&](Expr node) {
             const bool own = node->op == Op::Variable && component.is_dependent(node);
             return own ? cast(node->type, point) : Expr();
           }).front();
    // A state that such a step has brought near never leaves.
    if (is_fixed(component, gain, false)) return answer(false);
    if (Ranges().of(gain).high <= 1) return answer(false);
    if (gain->reads.none()) return ~le(gain, constant_like(gain, 1));
    if (!from_start_) from_start_ = Ranges::from_start(*op_);
    return answer(from_start_->of(gain).high > 1);
  }

 private:
  const Operator* op_;
  std::optional<Ranges> from_start_;
};

void add_point(Stage& stage, Expr value, bool magnified, Expr lifts) {
  if (magnified || equals(lifts, true)) {
    stage.rest_points.push_back({value});
  } else if (!equals(lifts, false)) {
    stage.rest_points.push_back({value, lifts});
  }
}

// A plain sum never sinks, and is exact among the subnormal numbers.
bool can_rest(const Stage& stage) {
  return stage.rounds() && !stage.monoid()->tolerance.any_finite;
}

}  // namespace

void find_rest_points(Plan& plan) {
  if (std::ranges::none_of(plan.stages, can_rest)) return;
  const TinyValues tiny = follow_tiny_values(plan);
  const Expr zero = plan.op.graph->constant(Type::F64, 0);
  const Expr never = plan.op.graph->constant(Value::of(false));
  Finder finder(plan.op);
  Tuple lifts;
  for (const Stage& stage : plan.stages) {
    const bool unknown = std::holds_alternative<Guess>(stage.method);
    lifts.push_back(can_rest(stage) ? finder.lifts(stage, zero) : unknown ? ~never : never);
  }

  for (Stage& stage : plan.stages) {
    if (!can_rest(stage)) continue;
    StateSet own;
    for (const int variable : stage.variables) own.set(variable);
    // A later stage can take up a tiny value and make it grow.
    Expr lifted = never;
    for (std::size_t i = 0; i < plan.stages.size(); ++i) {
      if (&plan.stages[i] == &stage || (tiny.sources[i] & own).any()) lifted = lifted | lifts[i];
    }
    // Where variables share a scale, one that is tiny is swamped on the next row.
    const Tolerance& tolerance = stage.monoid()->tolerance;
    if (!tolerance.scales.empty() && !tolerance.regrows) continue;
    add_point(stage, zero, (tiny.magnified & own).any(), lifted);
    for (const auto& [value, magnified] : absorbing_points(plan.op, stage))
      add_point(stage, value, magnified, finder.lifts(stage, value));
  }
}

}  // namespace scanjit::analysis
