// The IR: a typed, pure expression graph in which equal expressions are one node.
#pragma once

#include <algorithm>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <unordered_set>
#include <vector>

#include "analysis/ir/op.hpp"
#include "analysis/ir/value.hpp"

namespace scanjit::ir {

/// What a variable stands for. A function in the IR is a tuple of expressions over some of these.
enum class Role : std::uint8_t {
  State,      ///< A scalar of the operator's state.
  Column,     ///< An input of the current row.
  Parameter,  ///< A value that is fixed for a run.
  Map,        ///< A field of a map; in `compose`, of the earlier one.
  Then,       ///< A field of the later map in `compose`.
  After,      ///< In outputs, a state scalar after the row, where State is the one that is shown.
  Predicted,  ///< In the seam check, a state scalar as the monoid gave it.
  Magnitude,  ///< In the seam check, a running magnitude that scales a tolerance.
  Count,      ///< In a clock, the rows that its segment has had.
  Adjoint,    ///< In a backward pass, the gradient of a state scalar after the row.
  Edge,       ///< There, whether the row is its segment's first, or its last.
};

struct Variable {
  Role role = Role::State;
  int index = 0;

  bool operator==(const Variable&) const = default;
};

/// A range of bytes in the operator's source. Empty for nodes that analysis made.
struct Span {
  std::uint32_t offset = 0;
  std::uint32_t length = 0;
};

/// A set of State variables, by index.
using StateSet = std::bitset<256>;

/// The last member also stands for all later variables, which only a large operator has.
inline StateSet set_of(int variable) {
  return StateSet().set(std::min<std::size_t>(variable, StateSet().size() - 1));
}

class Graph;
struct Node;

/// A handle to a node. `==` is identity, which is also structural equality.
class Expr {
 public:
  Expr() = default;
  explicit Expr(const Node* node) : node_(node) {}

  const Node* operator->() const { return node_; }
  /// The operand at `index`.
  Expr operator[](std::size_t index) const;
  explicit operator bool() const { return node_ != nullptr; }
  bool operator==(const Expr&) const = default;

 private:
  const Node* node_ = nullptr;
};

using Tuple = std::vector<Expr>;

struct Node {
  Op op = Op::Constant;
  Type type = Type::Bool;  ///< For an Array, that of its elements.
  Tuple operands{};
  Value value{};        ///< For a Constant.
  Variable variable{};  ///< For a Variable.

  Graph* graph = nullptr;
  int id = 0;        ///< Dense, and larger than the id of any operand.
  Span span{};       ///< Where the source first computes this.
  StateSet reads{};  ///< The State variables that this depends on.

  [[nodiscard]] bool is(Role role) const { return op == Op::Variable && variable.role == role; }
  [[nodiscard]] bool is_constant() const { return op == Op::Constant; }
};

inline Expr Expr::operator[](std::size_t index) const { return node_->operands[index]; }

/// Owns nodes. Not safe to grow from two threads; reading existing nodes always is.
class Graph {
 public:
  Graph() = default;
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  Expr constant(Value value);
  /// `number` converted to `type`.
  template <class T>
  Expr constant(Type type, T number) {
    return constant(Value::of(number).to(type));
  }
  Expr variable(Role role, int index, Type type);

  /// The node for an operation, after constant folding and the rules of `simplify`, which keep
  /// every bit of the result. Throws `std::logic_error` if the types do not fit the operation.
  Expr make(Op op, Type type, Tuple operands);

  /// Sets the span that new nodes get.
  void set_span(Span span) { span_ = span; }
  [[nodiscard]] std::size_t size() const { return nodes_.size(); }

 private:
  struct Hash {
    std::size_t operator()(const Node* node) const;
  };
  struct Equal {
    bool operator()(const Node* a, const Node* b) const;
  };

  Expr intern(Node node);

  std::deque<Node> nodes_;
  std::unordered_set<const Node*, Hash, Equal> index_;
  Span span_;
};

}  // namespace scanjit::ir

template <>
struct std::hash<scanjit::ir::Expr> {
  std::size_t operator()(scanjit::ir::Expr expr) const noexcept {
    return static_cast<std::size_t>(expr->id);
  }
};
