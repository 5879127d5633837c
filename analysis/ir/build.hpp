// Writing IR as one would write C++. Nothing converts implicitly: operand types must agree.
#pragma once

#include "analysis/ir/graph.hpp"

namespace scanjit::ir {

/// An operation whose result has its first operand's type.
template <class... Rest>
Expr call(Op op, Expr first, Rest... rest) {
  return first->graph->make(op, first->type, {first, rest...});
}

/// `number` as a constant of the type of `like`.
template <class T>
Expr constant_like(Expr like, T number) {
  return like->graph->constant(like->type, number);
}

inline Expr operator-(Expr a) { return call(Op::Neg, a); }
inline Expr operator+(Expr a, Expr b) { return call(Op::Add, a, b); }
inline Expr operator-(Expr a, Expr b) { return call(Op::Sub, a, b); }
inline Expr operator*(Expr a, Expr b) { return call(Op::Mul, a, b); }
inline Expr operator/(Expr a, Expr b) { return call(Op::Div, a, b); }
inline Expr operator%(Expr a, Expr b) { return call(Op::Rem, a, b); }
inline Expr operator~(Expr a) { return call(Op::Not, a); }
inline Expr operator&(Expr a, Expr b) { return call(Op::And, a, b); }
inline Expr operator|(Expr a, Expr b) { return call(Op::Or, a, b); }
inline Expr operator^(Expr a, Expr b) { return call(Op::Xor, a, b); }
inline Expr operator<<(Expr a, Expr b) { return call(Op::Shl, a, b); }
inline Expr operator>>(Expr a, Expr b) { return call(Op::Shr, a, b); }

inline Expr eq(Expr a, Expr b) { return a->graph->make(Op::Eq, Type::Bool, {a, b}); }
inline Expr lt(Expr a, Expr b) { return a->graph->make(Op::Lt, Type::Bool, {a, b}); }
inline Expr le(Expr a, Expr b) { return a->graph->make(Op::Le, Type::Bool, {a, b}); }

inline Expr cast(Type type, Expr a) { return a->graph->make(Op::Cast, type, {a}); }
inline Expr bitcast(Type type, Expr a) { return a->graph->make(Op::Bitcast, type, {a}); }
inline Expr select(Expr condition, Expr if_true, Expr if_false) {
  return condition->graph->make(Op::Select, if_true->type, {condition, if_true, if_false});
}
inline Expr lookup(const Tuple& elements, Expr index) {
  return call(Op::Index, index->graph->make(Op::Array, elements.front()->type, elements), index);
}

}  // namespace scanjit::ir
