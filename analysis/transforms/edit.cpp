// These work on large operators too, so none of them uses a node's set of variables.
#include "analysis/transforms/edit.hpp"

#include <unordered_set>
#include <utility>

#include "analysis/facts/rewrite.hpp"
#include "analysis/ir/traverse.hpp"

namespace scanjit::analysis {

using namespace ir;

Expr add_variable(Operator& op, std::string name, Expr init, Expr first) {
  op.step.push_back(op.graph->variable(Role::State, static_cast<int>(op.state.size()), init->type));
  op.state.push_back({std::move(name), init->type});
  op.init.push_back(init);
  if (op.first) op.first->push_back(first);
  return op.step.back();
}

Expr row_counter(Operator& op) {
  for (int index = 0; index < std::ssize(op.state); ++index) {
    const Expr step = op.step[index];
    if (step->op != Op::Add || !is_integer(step->type) || size_of(step->type) < 4) continue;
    const Expr variable = op.graph->variable(Role::State, index, step->type);
    if (step[0] == variable && equals(step[1], 1) && equals(op.init[index], 0) &&
        (!op.first || equals((*op.first)[index], 1))) {
      return cast(Type::I32, variable);
    }
  }
  const Expr one = op.graph->constant(Type::I32, 1);
  const Expr counter = add_variable(op, "row_number", constant_like(one, 0), one);
  op.step.back() = counter + one;
  return counter;
}

Tuple shown_by(const Operator& op) {
  Tuple shown = op.emit;
  if (op.keep) shown.push_back(op.keep);
  return shown;
}

bool substitute_in(Operator& op, const std::function<Expr(Expr)>& replacement) {
  const auto before = std::pair(op.step, shown_by(op));
  op.step = substitute(op.step, replacement);
  op.emit = substitute(op.emit, replacement);
  if (op.keep) op.keep = substitute(Tuple{op.keep}, replacement).front();
  return before != std::pair(op.step, shown_by(op));
}

void prune_state(Operator& op) {
  std::vector<bool> live(op.state.size());
  std::unordered_set<Expr> seen;
  for (Tuple pending = shown_by(op); !pending.empty();) {
    const Tuple roots = std::exchange(pending, {});
    for (const Expr node : post_order(roots, [&](Expr each) { return seen.contains(each); })) {
      seen.insert(node);
      if (!node->is(Role::State)) continue;
      live[node->variable.index] = true;
      pending.push_back(op.step[node->variable.index]);
    }
  }

  Tuple renumbered(live.size());
  for (int kept = 0, index = 0; index < std::ssize(live); ++index) {
    if (live[index])
      renumbered[index] = op.graph->variable(Role::State, kept++, op.state[index].type);
  }
  const auto compact = [&]<class List>(List& list) {
    List kept;
    for (std::size_t index = 0; index < live.size(); ++index) {
      if (live[index]) kept.push_back(list[index]);
    }
    list = std::move(kept);
  };
  compact(op.state);
  compact(op.init);
  compact(op.step);
  if (op.first) compact(*op.first);
  substitute_in(op, [&](Expr node) {
    return node->is(Role::State) ? renumbered[node->variable.index] : Expr();
  });
}

}  // namespace scanjit::analysis
