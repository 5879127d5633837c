// From an operator to its plan: stages, a method and a level for each, and the seam check.
#include "analysis/plan/plan.hpp"

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>

#include "analysis/facts/bit_flow.hpp"
#include "analysis/facts/dependencies.hpp"
#include "analysis/families/declared.hpp"
#include "analysis/families/families.hpp"
#include "analysis/ir/traverse.hpp"
#include "analysis/plan/gaps.hpp"
#include "analysis/plan/large.hpp"
#include "analysis/plan/notes.hpp"
#include "analysis/plan/order.hpp"
#include "analysis/plan/rest_points.hpp"
#include "analysis/plan/seam.hpp"
#include "analysis/plan/untangle.hpp"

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
      if (is_read(variables.front())) stage.method = method_for(variables);
    }
    assign_levels(*plan_);
  }

 private:
  [[nodiscard]] bool is_read(int variable) const {
    return std::ranges::binary_search(shown_, variable) ||
           std::ranges::any_of(dependencies_.reads, [&](const std::vector<int>& reads) {
             return std::ranges::binary_search(reads, variable);
           });
  }

  [[nodiscard]] decltype(Stage::method) method_for(const std::vector<int>& variables) const {
    const std::optional<int> history = history_of_inputs(variables);
    const bool cycles = variables.size() > 1 ||
                        std::ranges::binary_search(dependencies_.reads[variables[0]], variables[0]);
    if (history && !cycles) return Delay{*history + 1};

    const Component component(plan_->op, variables);
    Match match = match_family(component);
    if (plan_->op.gaps && std::holds_alternative<Decline>(match))
      match = match_as_written(plan_->op, variables);
    if (auto* monoid = std::get_if<Monoid>(&match)) {
      if (history && monoid->memory > 0) return Delay{*history + monoid->memory};
      return std::move(*monoid);
    }
    // A shift register within a word, such as `(s << 1 | 1) & mask`, is a delay too.
    if (const std::optional<BitFlow> flow = history ? trace_bits(component) : std::nullopt) {
      if (const std::optional<int> rows = flow->memory()) return Delay{*history + *rows};
    }
    return std::get<Decline>(std::move(match));
  }

  // The longest delay among the other stages that a stage reads, if they are all delays.
  [[nodiscard]] std::optional<int> history_of_inputs(const std::vector<int>& variables) const {
    std::vector<std::size_t> stages;
    for (const int variable : variables) {
      for (const int read : dependencies_.reads[variable]) {
        if (stage_of_[read] != stage_of_[variable]) stages.push_back(stage_of_[read]);
      }
    }
    return history_of(*plan_, stages);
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

bool Plan::guesses() const {
  return std::ranges::any_of(
      stages, [](const Stage& stage) { return std::holds_alternative<Guess>(stage.method); });
}

bool Plan::has_clocks() const {
  return std::ranges::any_of(
      stages, [](const Stage& stage) { return std::holds_alternative<Clock>(stage.method); });
}

bool Plan::rounds() const { return std::ranges::any_of(stages, &Stage::rounds); }

void add_checks(Plan& plan) {
  if (plan.obstacle() != nullptr) return;
  for (Stage& stage : plan.stages) stage.rest_points.clear();
  find_rest_points(plan);
  plan.seam = make_seam_check(plan);
  plan.notes = notes_on_rounding(plan);
}

Plan declared_plan(Operator op) {
  std::vector<int> variables(op.state.size());
  std::iota(variables.begin(), variables.end(), 0);
  Stage whole{variables, declared_monoid(Component(op, variables)), 0};
  return {.op = std::move(op), .stages = {std::move(whole)}, .levels = 1};
}

Plan make_plan(Operator op, bool exclusive) {
  op.graph->set_span({});
  if (op.is_large()) return large_plan(std::move(op));
  Plan plan{.op = std::move(op)};
  ir::Tuple written_step = plan.op.step;
  if (!plan.op.gaps) untangle(plan.op);  // The operator that it was made from has been.
  ir::Tuple shown = exclusive ? plan.op.emit : ir::Tuple();
  if (exclusive && plan.op.keep) shown.push_back(plan.op.keep);
  Stager(plan, ir::variables_read(shown, ir::Role::State)).add_stages();
  if (plan.op.declared) {
    // A claim is always tested. That `step` is associative is used only where analysis is at a
    // loss.
    Plan declared = declared_plan(plan.op);
    if (!plan.op.declared->is_step || plan.obstacle() != nullptr) plan = std::move(declared);
  }
  if (plan.op.gaps && plan.op.gaps->written->declared) use_declared_monoid(plan);
  plan.written_step = std::move(written_step);
  add_checks(plan);
  return plan;
}

}  // namespace scanjit::analysis
