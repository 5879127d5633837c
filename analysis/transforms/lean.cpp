// Rings become shift registers and those become lags; counters become clocks; and levels merge.
#include "analysis/transforms/lean.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "analysis/plan/large.hpp"
#include "analysis/transforms/edit.hpp"
#include "analysis/transforms/lags.hpp"
#include "analysis/transforms/merge.hpp"
#include "analysis/transforms/number_rows.hpp"
#include "analysis/transforms/relax.hpp"
#include "analysis/transforms/rings.hpp"

namespace scanjit::analysis {
namespace {

// One thread is better off with a ring in memory than shifting more variables than this.
constexpr std::ptrdiff_t kMostShifted = 4;

Plan plan_like(const Plan& plan, Operator op, bool exclusive) {
  Plan made = make_plan(std::move(op), exclusive);
  return plan.relaxed ? relax(std::move(made)) : made;
}

std::optional<Operator> without_buffers(const Plan& plan, bool lags) {
  Operator op = plan.op;
  if (!plan.written_step.empty()) op.step = plan.written_step;
  const bool unrolled = unroll_rings(op, lags);
  if (unrolled) prune_state(op);
  const bool lagged = lags && read_lags(op);
  if ((!unrolled && !lagged) || op.is_large() || op.state.empty()) return std::nullopt;
  return op;
}

std::ptrdiff_t shifted_variables(const Operator& op) {
  return std::ranges::count_if(op.step, [](ir::Expr step) { return step->is(ir::Role::State); });
}

void describe_changes(const Plan& before, Plan& plan) {
  const Operator& op = plan.op;
  const auto note = [&](const std::string& message) {
    plan.advice.push_back({Severity::Note, "lean-plan", message, op.source->locate({})});
  };
  for (const auto& [column, rows] : op.lags)
    note(fmt::format("kernels read `{}` again {} rows back, in place of keeping a buffer",
                     op.columns[column].name, rows));
  for (const Stage& stage : plan.stages) {
    const std::string names = Component(op, stage.variables).names();
    if (std::holds_alternative<Clock>(stage.method)) {
      note(fmt::format("kernels compute {} from the row's number, with no level", names));
    } else if (std::ranges::count(before.stages, stage.variables, &Stage::variables) == 0) {
      note(fmt::format("kernels scan {} as one map, {}", names, stage.monoid()->algebra));
    }
  }
}

}  // namespace

Plan lean_plan(const Plan& plan, const Latitude& latitude) {
  Plan staged = latitude.exclusive ? plan_like(plan, plan.op, true) : plan;
  const bool counts_rows = latitude.own_start && latitude.timed;
  std::optional<Operator> op;
  if (counts_rows && latitude.hides_state && !plan.op.declared && !plan.op.gaps)
    op = without_buffers(plan, latitude.packed);
  if (op) {
    Plan unbuffered = plan_like(plan, std::move(*op), latitude.exclusive);
    unbuffered.timed = true;
    if (!plan.op.is_large() &&
        shifted_variables(unbuffered.op) > shifted_variables(plan.op) + kMostShifted) {
      unbuffered.with_rings = std::make_shared<const Plan>(staged);
    }
    if (unbuffered.obstacle() == nullptr || staged.obstacle() != nullptr)
      staged = std::move(unbuffered);
  }
  staged.advice.clear();
  if (staged.op.is_large()) check_large(staged.op);
  if (staged.op.is_large() || staged.op.declared) return staged;

  Plan lean = merge_levels(counts_rows ? number_rows(staged) : staged, latitude.own_start);
  if (lean.levels < staged.levels || lean.has_clocks()) add_checks(lean);
  describe_changes(staged, lean);
  return lean;
}

}  // namespace scanjit::analysis
