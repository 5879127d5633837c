// Constant folding, and one rule a line.
#include "analysis/ir/simplify.hpp"

#include <algorithm>

#include "analysis/ir/build.hpp"
#include "analysis/ir/interpreter.hpp"

namespace scanjit::ir {
namespace {

bool equals(Expr a, int number) {
  return a->is_constant() && a->value == Value::of(number).to(a->type);
}

// Whether every value of `from` is also one of `to`.
bool widens(Type from, Type to) {
  if (from == Type::Bool) return true;
  if (is_float(from) != is_float(to) || to == Type::Bool) return false;
  return size_of(from) < size_of(to) && (is_signed_integer(to) || !is_signed_integer(from));
}

Expr simplify_cast(Type type, Expr a) {
  if (a->type == type) return a;
  if (a->op != Op::Cast) return {};
  if (widens(a[0]->type, a->type)) return cast(type, a[0]);
  const bool integers = is_integer(type) && is_integer(a->type) && is_integer(a[0]->type);
  if (integers && size_of(type) <= size_of(a->type)) return cast(type, a[0]);
  return {};
}

Expr simplify_select(Expr condition, Expr a, Expr b) {
  if (condition->is_constant()) return condition->value.get<bool>() ? a : b;
  if (a == b) return a;
  if (condition->op == Op::Not) return select(condition[0], b, a);
  if (a->op == Op::Select && a[0] == condition) return select(condition, a[1], b);
  if (b->op == Op::Select && b[0] == condition) return select(condition, a, b[2]);
  if (a->type != Type::Bool) return {};
  if (a->is_constant()) return equals(a, 1) ? condition | b : ~condition & b;
  if (b->is_constant()) return equals(b, 1) ? ~condition | a : condition & a;
  return {};
}

// For integers and Bool. `b` is the constant, if the operation commutes and has one.
Expr simplify_exact(Op op, Expr a, Expr b) {
  const bool opposite = (a->op == Op::Not && a[0] == b) || (b->op == Op::Not && b[0] == a);
  switch (op) {
    case Op::Add:
    case Op::Shl:
    case Op::Shr: return equals(b, 0) ? a : Expr();
    case Op::Sub:
    case Op::Xor: return equals(b, 0) ? a : a == b ? constant_like(a, 0) : Expr();
    case Op::Mul:
    case Op::Div: return equals(b, 1) ? a : equals(b, 0) ? b : Expr();
    case Op::And:
      if (equals(b, -1) || a == b) return a;
      return equals(b, 0) || opposite ? constant_like(a, 0) : Expr();
    case Op::Or:
      if (equals(b, 0) || a == b) return a;
      return equals(b, -1) || opposite ? constant_like(a, -1) : Expr();
    case Op::Eq:
    case Op::Le:
    case Op::Lt: return a == b ? a->graph->constant(Value::of(op != Op::Lt)) : Expr();
    default: return {};
  }
}

bool commutes(Op op) {
  return op == Op::Add || op == Op::Mul || op == Op::And || op == Op::Or || op == Op::Xor;
}

}  // namespace

Expr simplify(Op op, Type type, const Tuple& operands) {
  if (op == Op::Array) return {};
  Expr a = operands.front();
  Expr b = operands.back();
  if (op == Op::Index) {
    if (b->is_constant()) return a[clamp_index(b->value, a->operands.size())];
    return std::ranges::all_of(a->operands, [&](Expr each) { return each == a[0]; }) ? a[0]
                                                                                     : Expr();
  }
  if (std::ranges::all_of(operands, [](Expr each) { return each->is_constant(); })) {
    Values values;
    for (const Expr operand : operands) values.push_back(operand->value);
    return a->graph->constant(apply(op, type, values));
  }
  if (op == Op::Cast) return simplify_cast(type, a);
  if (op == Op::Bitcast) return a->type == type ? a : Expr();
  if (op == Op::Select) return simplify_select(a, operands[1], b);
  if (op == Op::Not || op == Op::Neg) return a->op == op ? a[0] : Expr();
  if (commutes(op) && a->is_constant()) std::swap(a, b);
  if (!is_float(a->type)) return simplify_exact(op, a, b);
  return (op == Op::Mul || op == Op::Div) && equals(b, 1) ? a : Expr();
}

}  // namespace scanjit::ir
