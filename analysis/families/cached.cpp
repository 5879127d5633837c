// Some outcomes of the step's tests on its old value leave a result that does not read it. One of
// those tests is the one for staleness. What it says of the starting state is taken to say whether
// any state could be stale, which leaves out a window that is still filling.
#include "analysis/families/cached.hpp"

#include <algorithm>
#include <random>

#include "analysis/facts/rewrite.hpp"
#include "analysis/ir/interpreter.hpp"
#include "analysis/ir/traverse.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

constexpr std::size_t kMaxVariables = 3;
constexpr std::size_t kMaxTests = 3;
constexpr std::size_t kMaxNodes = 4000;
constexpr int kTrialRows = 600;  // Any window fills, and goes stale, several times.

// The columns wander by small whole steps, so that there are trends and ties.
bool follows_loop(const Component& component, const Tuple& step) {
  const Operator& op = component.op();
  Tuple both = op.step;
  both.insert(both.end(), step.begin(), step.end());
  const Interpreter start(state_at_head(op));
  const Interpreter advance(both);
  Values parameters;
  for (const Parameter& each : op.parameters)
    parameters.push_back(each.default_value.value_or(Value{each.type, 0}));

  std::minstd_rand random;  // NOLINT(cert-msc32-c,cert-msc51-cpp): plans must be repeatable.
  std::vector<int> levels(op.columns.size(), 60);
  Values state;
  for (int at = 0; at < kTrialRows; ++at) {
    Values row;
    for (int& level : levels) {
      level = std::clamp(level + static_cast<int>(random() % 5) - 2, 1, 120);
      const Type type = op.columns[row.size()].type;
      row.push_back(Value::of(type == Type::Bool ? level % 8 : level).to(type));
    }
    state = (at == 0 ? start : advance)(
        {{Role::State, state}, {Role::Column, row}, {Role::Parameter, parameters}});
    for (std::size_t i = 0; at > 0 && i < step.size(); ++i) {
      if (state[component.state()[i]->variable.index] != state[op.step.size() + i]) return false;
    }
  }
  return true;
}

}  // namespace

std::vector<Component> without_cache(const Component& component) {
  const Operator& op = component.op();
  Tuple tests = component.dependents();
  std::erase_if(tests, [](Expr node) { return !is_comparison(node->op); });
  if (component.size() > kMaxVariables || tests.size() > kMaxTests ||
      post_order(op.step).size() > kMaxNodes) {
    return {};
  }
  Tuple init;
  for (const Expr variable : component.state()) init.push_back(op.init[variable->variable.index]);
  std::vector<Component> found;
  for (unsigned outcomes = 0; outcomes < 1U << tests.size(); ++outcomes) {
    const auto holds = [&](Expr test) {
      return (outcomes >> (std::ranges::find(tests, test) - tests.begin()) & 1) != 0;
    };
    const Tuple fresh = substitute(component.step(), [&](Expr node) {
      return std::ranges::count(tests, node) > 0 ? constant_like(node, holds(node)) : Expr();
    });
    if (!component.with_step(fresh).dependents().empty()) continue;
    for (const Expr test : tests) {
      const Expr at_start = step_from(component.with_step({test}), init).front();
      const Tuple kept = substitute(component.step(), [&](Expr node) {
        return node == test ? constant_like(node, !holds(node)) : Expr();
      });
      Tuple step = select_each(holds(test) ? at_start : ~at_start, fresh, kept);
      if (at_start->reads.any() && follows_loop(component, step))
        found.push_back(component.with_step(std::move(step)));
    }
  }
  return found;
}

}  // namespace scanjit::analysis
