// The families are simply asked about the union of the stages.
#include "analysis/transforms/merge.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "analysis/algebra/cost.hpp"
#include "analysis/facts/effort.hpp"
#include "analysis/families/families.hpp"
#include "analysis/plan/levels.hpp"
#include "analysis/plan/order.hpp"

namespace scanjit::analysis {
namespace {

constexpr std::size_t kMaxVariables = 8;
// With more, no scan beats the loop, and the search would be slow.
constexpr int kMaxLevels = 12;

// For each row. A carry is mostly waiting, and its compositions take the registers of two maps.
double effort_of_levels(const Plan& plan) {
  constexpr double kCarry = 25;
  double effort = 0;
  for (const Level& level : levels_of(plan)) {
    if (level.guessed) continue;
    const Monoid monoid = level.product();
    effort += kCarry + effort_of(extension_of(monoid, plan.op.step).roots) +
              effort_of(monoid.compose) / 4;
  }
  return effort;
}

// A merged map must not fail or round where its parts do not. Coupled variables have a looser seam
// check, which matters only if rows decide their multipliers.
bool serves_for(const Monoid& merged, const Monoid& part, bool own_start) {
  if (!merged.rounds() || !part.rounds()) {
    return !merged.rounds() && !part.rounds() &&
           (merged.fidelity <= part.fidelity || (merged.family == "finite" && own_start));
  }
  const ir::Tuple uniform = uniform_fields(merged, 1);
  for (std::size_t i = 0; i < uniform.size(); ++i) {
    if (!uniform[i] && !merged.fields[i].name.starts_with("offset")) return false;
  }
  return true;
}

std::optional<Stage> merged_stage(const Plan& plan, const std::vector<const Stage*>& parts,
                                  bool own_start) {
  Stage stage{.level = parts.front()->level};
  for (const Stage* part : parts) {
    if (part->monoid() == nullptr || part->rounds() != parts.front()->rounds()) return std::nullopt;
    std::ranges::copy(part->variables, std::back_inserter(stage.variables));
  }
  if (stage.variables.size() > kMaxVariables) return std::nullopt;
  std::ranges::sort(stage.variables);
  Match match = match_union(Component(plan.op, stage.variables));
  auto* monoid = std::get_if<Monoid>(&match);
  const auto is_served = [&](const Stage* part) {
    return serves_for(*monoid, *part->monoid(), own_start);
  };
  if (monoid == nullptr || !std::ranges::all_of(parts, is_served)) return std::nullopt;
  stage.method = std::move(*monoid);
  return stage;
}

// Each stage of the level after `level` joins those of that level which it reads.
std::optional<Plan> merged_with_next(const Plan& plan, int level, bool own_start) {
  const StageReads reads = stages_read(plan);
  std::vector<std::size_t> group_of(reads.size());
  std::iota(group_of.begin(), group_of.end(), 0);
  for (std::size_t index = 0; index < reads.size(); ++index) {
    for (const std::size_t read : reads[index]) {
      if (plan.stages[index].level == level + 1 && plan.stages[read].level == level)
        std::ranges::replace(group_of, std::size_t{group_of[read]}, group_of[index]);
    }
  }
  std::map<std::size_t, std::vector<const Stage*>> groups;
  for (std::size_t index = 0; index < reads.size(); ++index)
    groups[group_of[index]].push_back(&plan.stages[index]);

  std::multimap<int, Stage> in_order;
  for (const auto& [group, parts] : groups) {
    std::optional<Stage> stage =
        parts.size() == 1 ? *parts[0] : merged_stage(plan, parts, own_start);
    if (!stage) return std::nullopt;
    const int place = std::holds_alternative<Unread>(stage->method) ? plan.levels : stage->level;
    in_order.emplace(place, std::move(*stage));
  }
  Plan merged = plan;
  merged.stages.clear();
  for (auto& [place, stage] : in_order) merged.stages.push_back(std::move(stage));
  assign_levels(merged);
  return merged;
}

}  // namespace

Plan merge_levels(Plan plan, bool own_start) {
  for (int level = 0; level + 1 < plan.levels && plan.levels <= kMaxLevels;) {
    std::optional<Plan> merged = merged_with_next(plan, level, own_start);
    if (merged && effort_of_levels(*merged) < effort_of_levels(plan)) {
      plan = std::move(*merged);
    } else {
      ++level;
    }
  }
  return plan;
}

}  // namespace scanjit::analysis
