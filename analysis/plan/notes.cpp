// Follows rounding from the stages that introduce it to the integers that depend on it.
#include "analysis/plan/notes.hpp"

#include <fmt/format.h>

namespace scanjit::analysis {

using namespace ir;

std::vector<Diagnostic> notes_on_rounding(const Plan& plan) {
  const Operator& op = plan.op;
  // For each state variable, a rounded one that it follows.
  std::vector<const Field*> follows(op.state.size());
  const auto followed_by = [&](const StateSet& reads) -> const Field* {
    for (std::size_t read = 0; read < follows.size(); ++read) {
      if (reads[read] && follows[read] != nullptr) return follows[read];
    }
    return nullptr;
  };

  std::vector<Diagnostic> notes;
  const auto note = [&](const Field& field, Expr value, const Field* rounded) {
    if (rounded == nullptr || is_float(field.type)) return;
    notes.push_back({Severity::Note, "follows-rounded-state",
                     fmt::format("`{}` follows the scanned values of `{}`, which differ from the "
                                 "loop's by rounding, so it can differ from the loop's too",
                                 field.name, rounded->name),
                     op.source->locate(value->span)});
  };

  for (const Stage& stage : plan.stages) {
    StateSet reads;
    for (const int variable : stage.variables) reads |= op.step[variable]->reads;
    const Field* earlier = followed_by(reads);
    for (const int variable : stage.variables) {
      follows[variable] = stage.rounds() ? &op.state[variable] : earlier;
      note(op.state[variable], op.step[variable], earlier);
    }
  }
  for (std::size_t i = 0; i < op.emit.size(); ++i) {
    // An output that is a state variable has had its note.
    if (!op.emit[i]->is(Role::State))
      note(op.outputs[i], op.emit[i], followed_by(op.emit[i]->reads));
  }
  return notes;
}

}  // namespace scanjit::analysis
