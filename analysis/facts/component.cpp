// Tells a component's dependent expressions from its coefficients.
#include "analysis/facts/component.hpp"

#include <algorithm>
#include <utility>

#include "analysis/ir/traverse.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

Tuple step_of(const Operator& op, const std::vector<int>& variables) {
  Tuple step;
  for (const int index : variables) step.push_back(op.step[index]);
  return step;
}

}  // namespace

Component::Component(const Operator& op, const std::vector<int>& variables)
    : Component(op, variables, step_of(op, variables)) {}

Component::Component(const Operator& op, std::vector<int> variables, Tuple step)
    : op_(&op), variables_(std::move(variables)), step_(std::move(step)) {
  for (const int index : variables_) {
    members_ |= set_of(index);
    state_.push_back(graph().variable(Role::State, index, op.state[index].type));
  }
  dependents_ = post_order(step_, members_);
}

Component Component::with_step(Tuple step) const { return {*op_, variables_, std::move(step)}; }

std::size_t Component::position(Expr variable) const {
  return std::ranges::find(state_, variable) - state_.begin();
}

std::string Component::names() const {
  constexpr std::size_t kListed = 3;
  const std::size_t count = std::min(size(), kListed);
  std::string text;
  for (std::size_t i = 0; i < count; ++i) {
    if (i > 0) text += i + 1 == size() ? " and " : ", ";
    text += "`" + op_->state[variables_[i]].name + "`";
  }
  return count == size() ? text : text + " and " + std::to_string(size() - count) + " more";
}

}  // namespace scanjit::analysis
