// Follows rounding from the stages that introduce it, through the decisions that it can turn, to
// the results that depend on those.
#include "analysis/plan/notes.hpp"

#include <fmt/format.h>

#include <unordered_map>

#include "analysis/facts/continuity.hpp"
#include "analysis/ir/traverse.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

// The rounded variables, if any, by which a value can differ from the loop's.
struct Influence {
  const Field* slight = nullptr;    // By rounding.
  const Field* decisive = nullptr;  // By any amount.

  void add(const Influence& other) {
    if (slight == nullptr) slight = other.slight;
    if (decisive == nullptr) decisive = other.decisive;
  }
};

class Influences {
 public:
  explicit Influences(const Operator& op) : op_(&op), of_state_(op.state.size()) {}

  Influence of(Expr root) {
    const auto is_done = [&](Expr node) { return node->reads.none() || known_.contains(node); };
    for (const Expr node : post_order(Tuple{root}, is_done)) known_[node] = derive(node);
    return known(root);
  }

  // A stage's own decisions are within its monoid, so its variables count only once it is added.
  // A guessed stage has no monoid, and decides on its own values as on any others.
  Influence add(const Stage& stage) {
    Influence all = of_step(stage);
    if (std::holds_alternative<Guess>(stage.method)) {
      for (const int variable : stage.variables) {
        const Field& field = op_->state[variable];
        if (is_float(field.type))
          of_state_[variable] = {stage.guesses_nearly() ? &field : all.slight};
      }
      all = of_step(stage);
    }
    StateSet own;
    for (const int variable : stage.variables) own.set(variable);
    for (const int variable : stage.variables) {
      of_state_[variable] = {stage.rounds() ? &op_->state[variable] : all.slight, all.decisive};
      const Expr step = op_->step[variable];
      if (is_float(step->type) && (step->reads & own).any()) known_[step] = of_state_[variable];
    }
    return all;
  }

 private:
  // It remembers nothing that reads the stage's variables, whose influences are about to change.
  Influence of_step(const Stage& stage) {
    Influence all;
    StateSet own;
    for (const int variable : stage.variables) {
      all.add(of(op_->step[variable]));
      own.set(variable);
    }
    std::erase_if(known_, [&](const auto& entry) { return (entry.first->reads & own).any(); });
    return all;
  }

  [[nodiscard]] Influence known(Expr node) const {
    const auto found = known_.find(node);
    return found == known_.end() ? Influence() : found->second;
  }

  [[nodiscard]] Influence of_operands(Expr node) const {
    Influence influence;
    for (const Expr operand : node->operands) influence.add(known(operand));
    return influence;
  }

  [[nodiscard]] Influence derive(Expr node) const {
    if (node->is(Role::State)) return of_state_[node->variable.index];
    if (node->op == Op::Select && is_float(node->type)) return of_select(node);
    Influence influence = of_operands(node);
    // A scan has NaN and infinity where the loop does, so rounding cannot turn a test for them.
    if (tests_finiteness(node)) return {.decisive = influence.decisive};
    if (jumps(node)) influence.add({.decisive = influence.slight});
    if (node->op == Op::Copysign) influence.add({.decisive = known(node[1]).slight});
    return influence;
  }

  [[nodiscard]] Influence of_select(Expr node) const {
    constexpr std::size_t kMaxTests = 16;
    Influence influence = known(node[1]);
    influence.add(known(node[2]));
    Tuple tests = {node[0]};
    for (std::size_t i = 0; i < tests.size(); ++i) {
      const Expr test = tests[i];
      if (known(test).decisive == nullptr) continue;
      if (test->op >= Op::Not && test->op <= Op::Xor && tests.size() < kMaxTests) {
        tests.insert(tests.end(), test->operands.begin(), test->operands.end());
      } else {
        influence.add(results_meet(node, test) ? of_operands(test) : known(test));
      }
    }
    return influence;
  }

  const Operator* op_;
  std::vector<Influence> of_state_;
  std::unordered_map<Expr, Influence> known_;
};

}  // namespace

std::vector<Diagnostic> notes_on_rounding(const Plan& plan) {
  if (!plan.rounds() && !plan.relaxed) return {};
  const Operator& op = plan.op;
  std::vector<Diagnostic> notes;
  const auto note = [&](std::string_view name, Expr value, const Influence& influence) {
    if (influence.decisive == nullptr) return;
    notes.push_back({Severity::Note, "follows-rounded-state",
                     fmt::format("`{}` follows the scanned values of `{}`, which differ from the "
                                 "loop's by rounding, so it can differ from the loop's too",
                                 name, influence.decisive->name),
                     op.source->locate(value->span)});
  };

  Influences influences(op);
  for (const Stage& stage : plan.stages) {
    const Influence influence = influences.add(stage);
    for (const int variable : stage.variables) {
      note(op.state[variable].name, op.step[variable], influence);
    }
  }
  for (std::size_t i = 0; i < op.emit.size(); ++i) {
    // An output that is a state variable has had its note.
    if (!op.emit[i]->is(Role::State))
      note(op.outputs[i].name, op.emit[i], influences.of(op.emit[i]));
  }
  if (op.keep) note("keep", op.keep, influences.of(op.keep));
  return notes;
}

}  // namespace scanjit::analysis
