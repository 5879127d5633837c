// Stages keep their order, so each sees what has become of those that it reads.
#include "analysis/transforms/number_rows.hpp"

#include <algorithm>
#include <span>

#include "analysis/algebra/reset.hpp"
#include "analysis/facts/clock.hpp"
#include "analysis/ir/traverse.hpp"
#include "analysis/plan/order.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

// Every chunk reads this many rows again.
constexpr int kMaxHistory = 64;

std::optional<Clock> clock_of(const Operator& op, Timetable& timetable, const Stage& stage) {
  Clock clock;
  for (const int variable : stage.variables) {
    clock.values.push_back(
        value_after(op, timetable, variable, op.graph->variable(Role::Count, 0, Type::I32)));
    if (!clock.values.back()) return std::nullopt;
  }
  return clock;
}

// The rows that fix a stage, whatever it was, once those that it reads are right.
std::optional<int> memory_of(const Operator& op, Timetable& timetable, const Stage& stage) {
  const Monoid* monoid = stage.monoid();
  if (monoid == nullptr) return std::nullopt;
  if (monoid->memory > 0) return monoid->memory;
  if (monoid->family != "overwrite") return std::nullopt;
  const Series* writes = timetable.of(split_reset(Component(op, stage.variables)).when);
  if (writes == nullptr ||
      std::ranges::count(std::span(writes->values).last(writes->period()), Value::of(true)) == 0)
    return std::nullopt;
  int longest = 0;
  for (int rows = 1, waited = 0; rows <= writes->length() + writes->period(); ++rows) {
    longest = std::max(longest, ++waited);
    if (writes->at(rows).get<bool>()) waited = 0;
  }
  return longest;
}

// Such a coefficient can be computed before the first level, and kept.
bool calls_with_clocks(const Plan& plan) {
  StateSet clocks;
  for (const Stage& stage : plan.stages) {
    for (const int variable : stage.variables)
      clocks[variable] = std::holds_alternative<Clock>(stage.method);
  }
  return std::ranges::any_of(post_order(plan.op.step, clocks), [&](Expr node) {
    return is_transcendental(node->op) && (node->reads & ~clocks).none();
  });
}

}  // namespace

Plan number_rows(const Plan& plan) {
  if (plan.levels < 2 && plan.obstacle() == nullptr) return plan;
  Plan numbered = plan;
  Timetable timetable(plan.op);
  const StageReads reads = stages_read(plan);
  for (std::size_t index = 0; index < reads.size(); ++index) {
    Stage& stage = numbered.stages[index];
    if (stage.level < 0) continue;
    if (std::optional<Clock> clock = clock_of(plan.op, timetable, stage)) {
      stage.method = std::move(*clock);
    } else if (const std::optional<int> history = history_of(numbered, reads[index])) {
      const std::optional<int> memory = memory_of(plan.op, timetable, stage);
      if (memory && *history + *memory <= kMaxHistory) stage.method = Delay{*history + *memory};
    }
  }
  assign_levels(numbered);
  numbered.timed = true;
  const bool frees = plan.obstacle() != nullptr && numbered.obstacle() == nullptr;
  return numbered.levels < plan.levels || frees || calls_with_clocks(numbered) ? numbered : plan;
}

}  // namespace scanjit::analysis
