// Evaluating the IR on the host. This is the definition that generated code is tested against.
#pragma once

#include <initializer_list>
#include <span>
#include <vector>

#include "analysis/ir/graph.hpp"

namespace scanjit::ir {

using Values = std::vector<Value>;

/// One operation on constants. `op` is none of Constant, Variable, Array, Index and Gf2Power.
Value apply(Op op, Type type, std::span<const Value> operands);

/// The element that `Op::Index` reads.
std::size_t clamp_index(Value index, std::size_t length);

/// The values of the variables in one role, by index.
struct Binding {
  Role role;
  std::span<const Value> values;
};

/// A tuple of expressions, ordered once so that it can be evaluated many times, from any thread.
class Interpreter {
 public:
  explicit Interpreter(std::span<const Expr> roots);

  /// Throws `std::logic_error` if a variable has no value, or one of another type.
  Values operator()(std::initializer_list<Binding> bindings) const;

 private:
  struct Instruction {
    Expr node;
    std::vector<int> operands;  ///< Positions of earlier instructions.
  };

  std::vector<Instruction> instructions_;
  std::vector<int> results_;
};

}  // namespace scanjit::ir
