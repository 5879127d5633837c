// A summary may stand for more than `kMaxMapRows`, so nothing is exact by construction here, and
// every stage is compared. Only the scales differ from a seam's: docs/partitions.md has them.
#include "analysis/plan/partition_check.hpp"

#include <algorithm>
#include <cstdint>
#include <limits>

#include "analysis/facts/rewrite.hpp"
#include "analysis/ir/traverse.hpp"
#include "analysis/plan/closeness.hpp"
#include "analysis/plan/scales.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

// The coarsest arithmetic whose rounding, at chunk boundaries, reaches a variable.
enum class Rounding : std::uint8_t { None, Double, Float };

Tuple tolerances(const Component& component, const Stage& stage, Rounding rounding, Expr term) {
  const auto number = [&](double single, double wide) {
    return component.graph().constant(Type::F64, rounding == Rounding::Float ? single : wide);
  };
  const auto size = [](Expr variable) { return magnitude(cast(Type::F64, variable)); };
  Expr largest = number(0, 0);
  for (const Expr variable : component.state()) {
    if (is_float(variable->type)) largest = larger_if_finite(largest, size(variable));
  }
  Tuple result;
  for (const Expr variable : component.state()) {
    Expr tolerance = largest * number(0x1p-12, 0x1p-38);
    if (stage.rest_points.empty()) {
      // A double that follows a float has the float's floor.
      tolerance = tolerance + number(std::numeric_limits<float>::min(), 0);
    } else {
      // A variable far below the others may grow again.
      tolerance = call(Op::Fmin, tolerance, size(variable) * number(0x1p-3, 0x1p-20));
    }
    result.push_back(term ? tolerance + term * number(0x1p-14, 0x1p-43) : tolerance);
  }
  return result;
}

}  // namespace

Expr make_partition_check(const Plan& plan, const Tuple& terms) {
  Expr all = plan.op.graph->constant(Value::of(true));
  std::vector<Rounding> roundings(plan.op.state.size());
  for (std::size_t index = 0; const Stage& stage : plan.stages) {
    const Expr term = terms[index++];
    const Component component(plan.op, stage.variables);
    Rounding rounding = Rounding::None;
    for (const int read : variables_read(component.step(), Role::State))
      rounding = std::max(rounding, roundings[read]);
    if (rounding == Rounding::None && !stage.rounds()) {
      all = all & same_state(component, true);
      continue;
    }
    const bool any_finite = rounding == Rounding::None && stage.monoid()->tolerance.any_finite;
    rounding = precision_of(component) == Type::F32 ? Rounding::Float
                                                    : std::max(rounding, Rounding::Double);
    for (const int variable : stage.variables) roundings[variable] = rounding;
    // No partition knows whether a later one lifts the state.
    all = all & closeness(component, stage,
                          any_finite ? Tuple() : tolerances(component, stage, rounding, term))
                    .always;
  }
  return all;
}

}  // namespace scanjit::analysis
