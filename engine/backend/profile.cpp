// Measures a plan by its expressions alone.
#include "engine/backend/profile.hpp"

#include <algorithm>

#include "analysis/algebra/cost.hpp"
#include "analysis/plan/levels.hpp"
#include "engine/codegen/lanes.hpp"

namespace scanjit::engine {
namespace {

using analysis::Work;

Profile::Pass pass_over(const ir::Tuple& roots) { return {Work(roots), vectorises(roots)}; }

}  // namespace

Profile::Profile(const Bound& bound, bool scans)
    : row(pass_over(bound.row())),
      step(pass_over(bound.plan.op.step)),
      row_in_place(Work(bound.row_in_place()).without(analysis::Unit::Element)),
      derive(bound.derived),
      guesses(bound.plan.guesses()),
      keeps(bound.plan.op.keep),
      history(bound.plan.history) {
  for (const analysis::Field& variable : bound.plan.op.state)
    state_bytes += ir::size_of(variable.type);
  for (const Slot& slot : bound.signature.columns) {
    if (slot.source != Slot::Source::Row) continue;
    ++columns;
    row_bytes += slot.stored_bytes();
  }
  if (!scans) return;
  for (const Level& level : levels_of(bound.plan)) {
    if (level.guessed) continue;
    const analysis::Monoid monoid = level.product();
    levels.push_back({pass_over(extension_of(monoid, bound.plan.op.step).roots),
                      Work(monoid.compose), Work(monoid.decode), level.map_bytes});
  }
}

double longest_chain(const analysis::Plan& plan) {
  constexpr analysis::Prices kLatencies{{
      {1, 1},      // Logic
      {1.5, 1.5},  // Select
      {3, 3},      // Multiply
      {8, 8},      // DivideConstant
      {18, 22},    // DivideParameter
      {20, 30},    // DivideInteger
      {3.5, 3.5},  // Arithmetic
      {5, 5},      // Convert
      {11, 14},    // DivideUniform
      {11, 14},    // Divide
      {60, 80},    // Call
      {7, 7},      // Lookup
      {0, 0},      // Element
  }};
  double longest = 0;
  for (const analysis::Stage& stage : plan.stages)
    longest =
        std::max(longest, longest_chain(analysis::Component(plan.op, stage.variables), kLatencies));
  return longest;
}

double chance_of_no_head(double rows, double mean_length) {
  const double spare = std::max(0.0, 1 - rows / (2 * mean_length));
  return spare * spare;
}

}  // namespace scanjit::engine
