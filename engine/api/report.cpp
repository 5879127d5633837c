// Copies what `explain` shows out of a plan.
#include "engine/api/report.hpp"

#include "analysis/plan/describe.hpp"
#include "engine/core/convert.hpp"

namespace scanjit::engine {
namespace {

std::vector<Field> report(const std::vector<analysis::Field>& fields) {
  std::vector<Field> reported;
  reported.reserve(fields.size());
  for (const auto& [name, type] : fields) reported.push_back({name, to_public(type)});
  return reported;
}

Stage report(const analysis::Plan& plan, const analysis::Stage& stage) {
  auto [family, summary, map, encode, compose, decode] = analysis::describe(plan, stage);
  Stage reported{.family = std::move(family),
                 .summary = std::move(summary),
                 .map = std::move(map),
                 .encode = std::move(encode),
                 .compose = std::move(compose),
                 .decode = std::move(decode)};
  for (const int variable : stage.variables) reported.state.push_back(plan.op.state[variable].name);
  if (stage.level >= 0) reported.level = stage.level;
  return reported;
}

}  // namespace

Analysis report(const analysis::Plan& written, const analysis::Plan& lean) {
  const analysis::Operator& op = written.op;
  const bool supersedes =
      lean.op.step != op.step || (written.obstacle() != nullptr && lean.obstacle() == nullptr);
  const analysis::Plan& plan = supersedes ? lean : written;
  Analysis result{.parallel = true,
                  .start = op.start,
                  .rounds = written.rounds() || lean.rounds(),
                  .compacts = static_cast<bool>(op.keep),
                  .outputs = report(op.outputs),
                  .state = report(op.state),
                  .skips_rows = op.gaps.has_value()};
  for (int index = 0; const auto& [name, type] : op.columns) {
    if (!op.is_added(index++)) result.inputs.push_back({name, to_public(type)});
  }
  for (const auto& [column, rows, value, flag] : op.shifts)
    result.lags.push_back({op.columns[column].name, op.columns[value].name, op.columns[flag].name});
  if (op.nullable) result.outputs.pop_back();
  if (op.gaps) result.state.resize(op.gaps->own_state);
  for (const analysis::Stage& stage : plan.stages) result.stages.push_back(report(plan, stage));
  for (const auto& [name, type, value] : op.parameters) {
    result.parameters.push_back(
        {name, to_public(type), value ? std::optional(to_public(*value)) : std::nullopt});
  }
  result.large = plan.op.is_large();
  for (const auto& warning : op.warnings) result.diagnostics.push_back(to_public(warning));
  if (const analysis::Decline* obstacle = plan.obstacle()) {
    result.parallel = false;
    result.reason = obstacle->reason;
    result.diagnostics.push_back(to_public({analysis::Severity::Note, "no-monoid", obstacle->reason,
                                            op.source->locate(obstacle->span)}));
  }
  for (const auto& note : plan.notes) result.diagnostics.push_back(to_public(note));
  if (!result.parallel) {
    for (const auto& note : written.advice) result.advice.push_back(to_public(note));
  }
  for (const auto& note : lean.advice) result.advice.push_back(to_public(note));
  return result;
}

}  // namespace scanjit::engine
