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
#include "analysis/plan/large.hpp"
#include "analysis/plan/notes.hpp"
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
      if (!is_read(variables.front())) continue;
      stage.method = method_for(variables);
      if (const auto* delay = std::get_if<Delay>(&stage.method)) {
        plan_->history = std::max(plan_->history, delay->rows);
      } else {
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

  [[nodiscard]] decltype(Stage::method) method_for(const std::vector<int>& variables) const {
    const std::optional<int> history = history_of_inputs(variables);
    const bool cycles = variables.size() > 1 ||
                        std::ranges::binary_search(dependencies_.reads[variables[0]], variables[0]);
    if (history && !cycles) return Delay{*history + 1};

    const Component component(plan_->op, variables);
    Match match = match_family(component);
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
    int rows = 0;
    for (const int variable : variables) {
      for (const int read : dependencies_.reads[variable]) {
        if (stage_of_[read] == stage_of_[variable]) continue;
        const auto* earlier = std::get_if<Delay>(&stage_of(read).method);
        if (earlier == nullptr) return std::nullopt;
        rows = std::max(rows, earlier->rows);
      }
    }
    return rows;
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

bool Plan::guesses() const {
  return std::ranges::any_of(
      stages, [](const Stage& stage) { return std::holds_alternative<Guess>(stage.method); });
}

bool Plan::rounds() const { return std::ranges::any_of(stages, &Stage::rounds); }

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
  untangle(plan.op);
  ir::Tuple shown = exclusive ? plan.op.emit : ir::Tuple();
  if (exclusive && plan.op.keep) shown.push_back(plan.op.keep);
  Stager(plan, ir::variables_read(shown, ir::Role::State)).add_stages();
  if (plan.op.declared) {
    // A claim is always tested. That `step` is associative is used only where analysis is at a
    // loss.
    Plan declared = declared_plan(plan.op);
    if (!plan.op.declared->is_step || plan.obstacle() != nullptr) plan = std::move(declared);
  }
  plan.written_step = std::move(written_step);
  if (plan.obstacle() == nullptr) {
    find_rest_points(plan);
    plan.seam = make_seam_check(plan);
    plan.notes = notes_on_rounding(plan);
  }
  return plan;
}

}  // namespace scanjit::analysis
