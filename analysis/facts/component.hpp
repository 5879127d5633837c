// What a family is asked to match: state variables that depend on each other, and their step.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "analysis/ir/operator.hpp"

namespace scanjit::analysis {

/// An expression that reads none of the component's variables is a *coefficient*, however
/// nonlinear it is and whichever earlier stages it reads. The others are *dependent*.
class Component {
 public:
  Component(const Operator& op, const std::vector<int>& variables);

  /// The same variables with other new values.
  [[nodiscard]] Component with_step(ir::Tuple step) const;

  [[nodiscard]] const Operator& op() const { return *op_; }
  [[nodiscard]] ir::Graph& graph() const { return *op_->graph; }
  [[nodiscard]] std::size_t size() const { return variables_.size(); }
  /// The State variables, in the order of `step`.
  [[nodiscard]] const ir::Tuple& state() const { return state_; }
  [[nodiscard]] const ir::Tuple& step() const { return step_; }

  /// Where `variable` is in `state`.
  [[nodiscard]] std::size_t position(ir::Expr variable) const;

  /// The dependent nodes of `step`, operands first.
  [[nodiscard]] const ir::Tuple& dependents() const { return dependents_; }
  [[nodiscard]] bool is_dependent(ir::Expr node) const { return (node->reads & members_).any(); }

  /// The variables for a message: "`level` and `trend`".
  [[nodiscard]] std::string names() const;

 private:
  Component(const Operator& op, std::vector<int> variables, ir::Tuple step);

  const Operator* op_;
  std::vector<int> variables_;
  ir::StateSet members_;
  ir::Tuple state_;
  ir::Tuple step_;
  ir::Tuple dependents_;
};

}  // namespace scanjit::analysis
