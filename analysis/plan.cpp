// From an operator to its plan: stages, a method and a level for each, and the seam check.
#include "analysis/plan.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "analysis/families/declared.hpp"
#include "analysis/families/families.hpp"
#include "analysis/ir/traverse.hpp"
#include "analysis/notes.hpp"
#include "analysis/seam.hpp"
#include "analysis/staging.hpp"

namespace scanjit::analysis {
namespace {

class Stager {
 public:
  Stager(Plan& plan, std::vector<int> shown)
      : plan_(&plan),
        dependencies_(find_dependencies(plan.op)),
        shown_(std::move(shown)),
        stage_of_(plan.op.state.size()) {}

  void add_stages() {
    for (const std::vector<int>& variables : dependencies_.components) {
      for (const int variable : variables) stage_of_[variable] = plan_->stages.size();
      Stage& stage = plan_->stages.emplace_back(Stage{.variables = variables, .method = Unread{}});
      if (!is_read(variables.front())) continue;
      if (const std::optional<Delay> delay = as_delay(variables.front())) {
        stage.method = *delay;
        plan_->history = std::max(plan_->history, delay->rows);
      } else {
        std::visit([&](auto method) { stage.method = std::move(method); },
                   match_family(Component(plan_->op, variables)));
        stage.level = level_after_reads(variables);
        plan_->levels = std::max(plan_->levels, stage.level + 1);
      }
    }
  }

 private:
  [[nodiscard]] const Stage& stage_of(int variable) const {
    return plan_->stages[stage_of_[variable]];
  }

  [[nodiscard]] bool is_read(int variable) const {
    return std::ranges::binary_search(shown_, variable) ||
           std::ranges::any_of(dependencies_.reads, [&](const std::vector<int>& reads) {
             return std::ranges::binary_search(reads, variable);
           });
  }

  // A variable on a cycle reads its own stage, which is no Delay yet.
  [[nodiscard]] std::optional<Delay> as_delay(int variable) const {
    int rows = 1;
    for (const int read : dependencies_.reads[variable]) {
      const auto* earlier = std::get_if<Delay>(&stage_of(read).method);
      if (earlier == nullptr) return std::nullopt;
      rows = std::max(rows, earlier->rows + 1);
    }
    return Delay{rows};
  }

  // Delays, and the stage itself so far, are at level -1.
  [[nodiscard]] int level_after_reads(const std::vector<int>& variables) const {
    int level = 0;
    for (const int variable : variables) {
      for (const int read : dependencies_.reads[variable]) {
        level = std::max(level, stage_of(read).level + 1);
      }
    }
    return level;
  }

  Plan* plan_;
  Dependencies dependencies_;
  std::vector<int> shown_;  // What outputs read of the state before a row.
  std::vector<std::size_t> stage_of_;
};

}  // namespace

const Decline* Plan::obstacle() const {
  for (const Stage& stage : stages) {
    if (const auto* decline = std::get_if<Decline>(&stage.method)) return decline;
  }
  return nullptr;
}

Plan make_plan(Operator op, bool exclusive) {
  Plan plan{.op = std::move(op)};
  plan.op.graph->set_span({});
  ir::Tuple shown = exclusive ? plan.op.emit : ir::Tuple();
  if (exclusive && plan.op.keep) shown.push_back(plan.op.keep);
  Stager(plan, ir::variables_read(shown, ir::Role::State)).add_stages();
  if (plan.op.declared) {
    // A claim is always tested. That `step` is associative is used only where analysis is at a
    // loss.
    Stage whole = declared_stage(plan.op);
    if (!plan.op.declared->is_step || plan.obstacle() != nullptr) {
      plan = {.op = std::move(plan.op), .stages = {std::move(whole)}, .levels = 1};
    }
  }
  if (plan.obstacle() == nullptr) {
    plan.seam = make_seam_check(plan);
    plan.notes = notes_on_rounding(plan);
  }
  return plan;
}

}  // namespace scanjit::analysis
