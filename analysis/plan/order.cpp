// Stages that no level carries are at level -1.
#include "analysis/plan/order.hpp"

#include <algorithm>

#include "analysis/facts/dependencies.hpp"

namespace scanjit::analysis {

StageReads stages_read(const Plan& plan) {
  std::vector<std::size_t> stage_of(plan.op.state.size());
  for (std::size_t stage = 0; stage < plan.stages.size(); ++stage) {
    for (const int variable : plan.stages[stage].variables) stage_of[variable] = stage;
  }
  const Dependencies dependencies = find_dependencies(plan.op);
  StageReads reads(plan.stages.size());
  for (std::size_t variable = 0; variable < stage_of.size(); ++variable) {
    for (const int read : dependencies.reads[variable]) {
      if (stage_of[read] != stage_of[variable]) reads[stage_of[variable]].push_back(stage_of[read]);
    }
  }
  return reads;
}

std::optional<int> history_of(const Plan& plan, const std::vector<std::size_t>& stages) {
  int rows = 0;
  for (const std::size_t stage : stages) {
    const auto& method = plan.stages[stage].method;
    if (const auto* delay = std::get_if<Delay>(&method)) {
      rows = std::max(rows, delay->rows);
    } else if (!std::holds_alternative<Clock>(method)) {
      return std::nullopt;
    }
  }
  return rows;
}

void assign_levels(Plan& plan) {
  const StageReads reads = stages_read(plan);
  plan.levels = plan.history = 0;
  for (std::size_t index = 0; index < reads.size(); ++index) {
    Stage& stage = plan.stages[index];
    stage.level = -1;
    if (const std::optional<int> rows = history_of(plan, {index})) {
      plan.history = std::max(plan.history, *rows);
    } else if (!std::holds_alternative<Unread>(stage.method)) {
      stage.level = 0;
      for (const std::size_t read : reads[index])
        stage.level = std::max(stage.level, plan.stages[read].level + 1);
      plan.levels = std::max(plan.levels, stage.level + 1);
    }
  }
}

}  // namespace scanjit::analysis
