// Constant folding, and one rule a line.
#include "analysis/ir/simplify.hpp"

#include <algorithm>
#include <span>
#include <utility>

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

bool is_widened(Expr a) { return a->op == Op::Cast && widens(a[0]->type, a->type); }

// The same value in the narrower `type`, if it is known to be one of that type's. Otherwise null.
Expr narrowed(Type type, Expr a) {
  if (!widens(type, a->type)) return {};
  if (is_widened(a) && a[0]->type == type) return a[0];
  const bool fits = a->is_constant() && a->value.to(type).to(a->type) == a->value;
  return fits ? a->graph->constant(a->value.to(type)) : Expr();
}

// Undoes C++'s promotions around an operation that only picks one of its last two operands.
Expr simplify_narrow_pick(Type type, Expr pick) {
  Tuple operands = pick->operands;
  for (Expr& operand : std::span(operands).last(2)) {
    operand = narrowed(type, operand);
    if (!operand) return {};
  }
  return pick->graph->make(pick->op, type, std::move(operands));
}

// Likewise around a comparison.
Expr simplify_narrow_comparison(Op op, Expr a, Expr b) {
  const Expr promoted = is_widened(a) ? a : b;
  if (!is_widened(promoted)) return {};
  a = narrowed(promoted[0]->type, a);
  b = narrowed(promoted[0]->type, b);
  if (!a || !b) return {};
  if (a->type != Type::Bool) return a->graph->make(op, Type::Bool, {a, b});
  return op == Op::Eq ? ~(a ^ b) : op == Op::Lt ? ~a & b : ~a | b;
}

// Likewise around `&`, `|` or `^` on Bools.
Expr simplify_narrow_logic(Expr logic) {
  const Expr a = narrowed(Type::Bool, logic[0]);
  const Expr b = narrowed(Type::Bool, logic[1]);
  return a && b ? call(logic->op, a, b) : Expr();
}

bool is_logic(Op op) { return op == Op::And || op == Op::Or || op == Op::Xor; }

Expr simplify_cast(Type type, Expr a) {
  if (a->type == type) return a;
  if (a->op == Op::Select || a->op == Op::Fmin || a->op == Op::Fmax) {
    return type == Type::Bool && a->op != Op::Select ? Expr() : simplify_narrow_pick(type, a);
  }
  if (type == Type::Bool && is_logic(a->op)) return simplify_narrow_logic(a);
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
    case Op::Xor:
      if (equals(b, -1)) return ~a;
      [[fallthrough]];
    case Op::Sub: return equals(b, 0) ? a : a == b ? constant_like(a, 0) : Expr();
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

bool commutes(Op op) { return op == Op::Add || op == Op::Mul || is_logic(op); }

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
  if (is_comparison(op)) {
    if (const Expr narrow = simplify_narrow_comparison(op, a, b)) return narrow;
  }
  if (commutes(op) && a->is_constant()) std::swap(a, b);
  if (!is_float(a->type)) return simplify_exact(op, a, b);
  return (op == Op::Mul || op == Op::Div) && equals(b, 1) ? a : Expr();
}

}  // namespace scanjit::ir
