// Values for an operator's variables, so that a family can evaluate its expressions.
#pragma once

#include "analysis/ir/interpreter.hpp"
#include "analysis/ir/operator.hpp"

namespace scanjit::analysis {

class Probe {
 public:
  /// Parameters start at their defaults, and everything else at zero.
  explicit Probe(const Operator& op) {
    for (const Field& field : op.state) state_.push_back({field.type, 0});
    for (const Field& field : op.columns) columns_.push_back({field.type, 0});
    for (const Parameter& parameter : op.parameters) {
      parameters_.push_back(parameter.default_value.value_or(ir::Value{parameter.type, 0}));
    }
  }

  /// Gives a State, Column or Parameter variable `number`, converted to its type.
  template <class T>
  void set(ir::Expr variable, T number) {
    ir::Values& values = variable->is(ir::Role::State)    ? state_
                         : variable->is(ir::Role::Column) ? columns_
                                                          : parameters_;
    values[variable->variable.index] = ir::Value::of(number).to(variable->type);
  }

  ir::Values operator()(const ir::Interpreter& function) const {
    return function({{ir::Role::State, state_},
                     {ir::Role::Column, columns_},
                     {ir::Role::Parameter, parameters_}});
  }

 private:
  ir::Values state_;
  ir::Values columns_;
  ir::Values parameters_;
};

}  // namespace scanjit::analysis
