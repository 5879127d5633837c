// Type checking and hash-consing of new nodes.
#include "analysis/ir/graph.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "analysis/ir/simplify.hpp"

namespace scanjit::ir {
namespace {

bool is_well_typed(Op op, Type type, const Tuple& operands) {
  const auto are = [&](std::size_t count, Type wanted, std::size_t from = 0) {
    return operands.size() == count &&
           std::all_of(operands.begin() + std::ptrdiff_t(from), operands.end(),
                       [&](Expr each) { return each->type == wanted && each->op != Op::Array; });
  };
  if (operands.empty()) return false;
  const Expr first = operands.front();
  switch (op) {
    case Op::Constant:
    case Op::Variable: return false;
    case Op::Cast: return are(1, first->type);
    case Op::Bitcast: return are(1, first->type) && bits_of(first->type) == bits_of(type);
    case Op::Select: return first->type == Type::Bool && are(3, type, 1);
    case Op::Array: return are(operands.size(), type);
    case Op::Index:
      return first->op == Op::Array && first->type == type && operands.size() == 2 &&
             is_integer(operands[1]->type);
    case Op::Neg: return type != Type::Bool && are(1, type);
    case Op::Add:
    case Op::Sub:
    case Op::Mul:
    case Op::Div: return type != Type::Bool && are(2, type);
    case Op::Rem:
    case Op::Shl:
    case Op::Shr: return is_integer(type) && are(2, type);
    case Op::Not: return !is_float(type) && are(1, type);
    case Op::And:
    case Op::Or:
    case Op::Xor: return !is_float(type) && are(2, type);
    case Op::Eq:
    case Op::Lt:
    case Op::Le: return type == Type::Bool && are(2, first->type);
    case Op::Popcount:
    case Op::CountlZero:
    case Op::CountrZero: return is_integer(type) && are(1, type);
    case Op::Gcd: return is_integer(type) && !is_signed_integer(type) && are(2, type);
    case Op::MulMod: return type == Type::U64 && are(3, type);
    case Op::Gf2Power:
      return first->op == Op::Array && first->type == type && is_integer(type) &&
             !is_signed_integer(type) && are(3, Type::U32, 2) && operands[1]->type == type &&
             first->operands.size() % (4 * static_cast<std::size_t>(bits_of(type))) == 0;
    case Op::Ldexp: return is_float(type) && first->type == type && are(2, Type::I32, 1);
    default: return is_float(type) && are(function_of(op).arity, type);
  }
}

}  // namespace

std::size_t Graph::Hash::operator()(const Node* node) const {
  std::uint64_t hash = 0;
  const auto mix = [&](auto word) {
    hash = (std::rotl(hash, 23) ^ static_cast<std::uint64_t>(word)) * 0x9e3779b97f4a7c15;
  };
  mix(node->op);
  mix(node->type);
  mix(node->value.bits);
  mix(node->variable.role);
  mix(node->variable.index);
  for (const Expr operand : node->operands) mix(operand->id);
  return hash;
}

bool Graph::Equal::operator()(const Node* a, const Node* b) const {
  return a->op == b->op && a->type == b->type && a->operands == b->operands &&
         a->value == b->value && a->variable == b->variable;
}

Expr Graph::constant(Value value) {
  return intern({.op = Op::Constant, .type = value.type, .value = value});
}

Expr Graph::variable(Role role, int index, Type type) {
  return intern({.op = Op::Variable, .type = type, .variable = {role, index}});
}

Expr Graph::make(Op op, Type type, Tuple operands) {
  if (!is_well_typed(op, type, operands)) {
    throw std::logic_error(fmt::format("IR operation {} of type {} has the wrong operands",
                                       static_cast<int>(op), spelling(type)));
  }
  if (const Expr simpler = simplify(op, type, operands)) return simpler;
  return intern({.op = op, .type = type, .operands = std::move(operands)});
}

Expr Graph::intern(Node node) {
  if (const auto found = index_.find(&node); found != index_.end()) return Expr(*found);
  node.graph = this;
  node.id = static_cast<int>(nodes_.size());
  node.span = span_;
  if (node.is(Role::State)) node.reads = set_of(node.variable.index);
  for (const Expr operand : node.operands) node.reads |= operand->reads;
  return Expr(*index_.insert(&nodes_.emplace_back(std::move(node))).first);
}

}  // namespace scanjit::ir
