// `speculate` does the work. This tells the user what it will do.
#include "analysis/transforms/relax.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <utility>

#include "analysis/plan/notes.hpp"
#include "analysis/transforms/speculate.hpp"

namespace scanjit::analysis {
namespace {

Plan guessed_if_relaxed(Plan plan) {
  plan.relaxed = true;
  place_guesses(plan);
  return plan;
}

// The floating-point variables of the stages that `accepts`, for a message. Empty if there are
// none.
std::string names_where(const Plan& plan, const auto& accepts) {
  std::vector<int> variables;
  for (const Stage& stage : plan.stages) {
    if (accepts(stage)) std::ranges::copy(stage.variables, std::back_inserter(variables));
  }
  std::erase_if(variables, [&](int index) { return !ir::is_float(plan.op.state[index].type); });
  return variables.empty() ? "" : Component(plan.op, variables).names();
}

// A lone variable that has come within a few ulps of the loop's soon has its very bits.
std::string effects(const Plan& plan, std::size_t fewest_guessed) {
  std::vector<std::string> clauses;
  const std::string scanned = names_where(plan, [](const Stage& stage) { return stage.rounds(); });
  if (!scanned.empty()) clauses.push_back(fmt::format("scans {} beside its guesses", scanned));
  const std::string guessed = names_where(plan, [&](const Stage& stage) {
    return stage.guesses_nearly() && stage.variables.size() >= fewest_guessed;
  });
  if (!guessed.empty())
    clauses.push_back(fmt::format("accepts a guess of {} that is within a few ulps", guessed));
  return fmt::to_string(fmt::join(clauses, ", and "));
}

}  // namespace

Plan relax(Plan plan) {
  if (plan.obstacle() == nullptr || plan.op.is_large()) return plan;
  const Plan guessed = guessed_if_relaxed(plan);
  const std::string what = effects(guessed, 1);
  if (what.empty()) return plan;
  plan.relaxed = true;
  plan.notes = notes_on_rounding(guessed);
  plan.notes.insert(plan.notes.begin(),
                    {Severity::Note, "relaxed",
                     fmt::format("speculation {}, so it differs from the loop by rounding", what),
                     plan.op.source->locate({})});
  return plan;
}

std::optional<Diagnostic> suggest_relaxing(const Plan& plan) {
  if (plan.obstacle() == nullptr || plan.op.is_large()) return std::nullopt;
  const std::string what = effects(guessed_if_relaxed(plan), 2);
  if (what.empty()) return std::nullopt;
  return Diagnostic{Severity::Note, "try-relaxed",
                    fmt::format("long segments may run faster with the option `relaxed`, under "
                                "which speculation {}",
                                what),
                    plan.op.source->locate({})};
}

}  // namespace scanjit::analysis
