// A counter or a total never forgets its past, so every monoid that can stay a scan does.
#include "analysis/transforms/speculate.hpp"

#include <algorithm>

#include "analysis/facts/rewrite.hpp"
#include "analysis/plan/order.hpp"
#include "analysis/plan/rest_points.hpp"
#include "analysis/plan/seam.hpp"

namespace scanjit::analysis {
namespace {

// Larger maps would leave a GPU block no room for its rows.
constexpr int kMaxMapBytes = 640;

// A stage that only picks among its values has the loop's bits, or else is far from them.
bool computes_floats(const Component& component) {
  const ir::Tuple values = nodes_reached(component, [](ir::Expr node) {
    return node->op == ir::Op::Select ? ir::Tuple{node[1], node[2]} : ir::Tuple();
  });
  return std::ranges::any_of(values, [](ir::Expr node) {
    return ir::is_float(node->type) && node->op != ir::Op::Select && node->op != ir::Op::Variable;
  });
}

Guess guess_for(const Plan& plan, const Stage& stage) {
  return {.near = plan.relaxed && computes_floats(Component(plan.op, stage.variables))};
}

void guess_unscanned_stages(Plan& plan) {
  int map_bytes = 0;
  for (Stage& stage : plan.stages) {
    const auto* monoid = stage.monoid();
    if (monoid != nullptr && (plan.relaxed || !monoid->rounds())) {
      int bytes = map_bytes;
      for (const Field& field : monoid->fields) bytes += ir::size_of(field.type);
      if (bytes <= kMaxMapBytes) {
        map_bytes = bytes;
        continue;
      }
    }
    if (stage.level >= 0) stage.method = guess_for(plan, stage);
  }
}

}  // namespace

void place_guesses(Plan& plan) {
  guess_unscanned_stages(plan);
  std::vector<Stage>& stages = plan.stages;
  const auto reads = stages_read(plan);

  // Whether a stage is or reads a guess, and whether it is or is read by one, however indirectly.
  std::vector<bool> follows(stages.size());
  std::vector<bool> leads(stages.size());
  for (std::size_t stage = 0; stage < stages.size(); ++stage) {
    leads[stage] = std::holds_alternative<Guess>(stages[stage].method);
    follows[stage] =
        leads[stage] || std::ranges::any_of(reads[stage], [&](auto read) { return follows[read]; });
  }
  int guessed_level = 0;
  for (std::size_t stage = stages.size(); stage-- > 0;) {
    for (const std::size_t read : reads[stage]) leads[read] = leads[read] || leads[stage];
    if (!follows[stage]) guessed_level = std::max(guessed_level, stages[stage].level + 1);
  }

  plan.levels = guessed_level;
  for (std::size_t index = 0; index < stages.size(); ++index) {
    Stage& stage = stages[index];
    if (!follows[index] || stage.level < 0) continue;
    stage.level = guessed_level;
    if (leads[index]) {
      stage.method = guess_for(plan, stage);
    } else {
      for (const std::size_t read : reads[index])
        stage.level = std::max(stage.level, stages[read].level + 1);
    }
    plan.levels = std::max(plan.levels, stage.level + 1);
  }
}

Plan speculate(Plan plan) {
  place_guesses(plan);
  if (plan.relaxed) find_rest_points(plan);
  plan.seam = make_seam_check(plan);
  plan.notes.clear();
  return plan;
}

}  // namespace scanjit::analysis
