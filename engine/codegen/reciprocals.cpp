// Either kind of reciprocal gives a quotient that is nearly right, and the remainder corrects it.
#include "engine/codegen/reciprocals.hpp"

#include <cmath>
#include <limits>
#include <utility>

#include "analysis/facts/rewrite.hpp"
#include "analysis/facts/work.hpp"

namespace scanjit::engine {
namespace {

using namespace ir;

Expr divide_floats(Expr dividend, Expr divisor) {
  // A compiler multiplies in place of dividing by a power of two.
  int exponent = 0;
  if (divisor->is_constant() && std::abs(std::frexp(divisor->value.as<double>(), &exponent)) == 0.5)
    return dividend / divisor;
  const auto number = [&](double value) { return constant_like(divisor, value); };
  const Expr size = call(Op::Fabs, divisor);
  return call(Op::DivideBy, dividend, divisor,
              select(le(number(0x1p-32), size) & le(size, number(0x1p32)), number(1) / divisor,
                     number(std::numeric_limits<double>::quiet_NaN())));
}

// The upper half of the product of two U32 or two U64.
Expr high_product(Expr a, Expr b) {
  const Expr half = a->graph->constant(Type::U64, 32);
  const auto low = [](Expr word) { return cast(Type::U64, cast(Type::U32, word)); };
  const Expr carry = low(a) * low(b) >> half;
  if (a->type == Type::U32) return cast(Type::U32, carry);
  const Expr first = (a >> half) * low(b) + carry;
  const Expr second = low(a) * (b >> half) + low(first);
  return (a >> half) * (b >> half) + (first >> half) + (second >> half);
}

// With the largest word over the divisor for a reciprocal, the estimate is short by at most one.
Expr divide_integers(Op op, Expr dividend, Expr divisor) {
  const Type word = size_of(dividend->type) == 8 ? Type::U64 : Type::U32;
  const auto is_negative = [](Expr value) {
    return is_signed_integer(value->type) ? lt(value, constant_like(value, 0))
                                          : value->graph->constant(Value::of(false));
  };
  const auto negated_if = [](Expr negative, Expr value) { return select(negative, -value, value); };
  const Expr a = negated_if(is_negative(dividend), cast(word, dividend));
  const Expr b = negated_if(is_negative(divisor), cast(word, divisor));
  const Expr zero = constant_like(b, 0);
  const Expr estimate = high_product(a, ~zero / b);
  const Expr rest = a - estimate * b;
  const Expr result = op == Op::Rem
                          ? negated_if(is_negative(dividend), select(lt(rest, b), rest, rest - b))
                          : negated_if(is_negative(dividend) ^ is_negative(divisor),
                                       estimate + cast(word, le(b, rest)));
  return cast(dividend->type, result & select(eq(b, zero), zero, ~zero));
}

}  // namespace

Tuple with_reciprocals(std::span<const Expr> roots, bool floats) {
  const std::unordered_set<Expr> uniform = analysis::uniform_nodes(roots);
  return analysis::rewrite(roots, [&](Expr node, Tuple operands) {
    const bool divides = (node->op == Op::Div || node->op == Op::Rem) &&
                         uniform.contains(node[1]) && !uniform.contains(node);
    if (divides && is_float(node->type) && floats) return divide_floats(operands[0], operands[1]);
    if (divides && is_integer(node->type) && !node[1]->is_constant())
      return divide_integers(node->op, operands[0], operands[1]);
    return analysis::rebuild(node, std::move(operands));
  });
}

}  // namespace scanjit::engine
