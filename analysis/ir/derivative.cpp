// One rule a line. At a kink, the derivative is the mean of those on its two sides.
#include "analysis/ir/derivative.hpp"

#include <numbers>
#include <stdexcept>

#include "analysis/ir/build.hpp"

namespace scanjit::ir {
namespace {

// The derivative of `lgamma`. Reflection and a recurrence take the argument to where the asymptotic
// series has all of a double's digits.
Expr digamma(Expr argument) {
  const Expr x = cast(Type::F64, argument);
  const auto number = [&](double value) { return constant_like(x, value); };
  const Expr reflects = lt(x, number(0));
  Expr z = select(reflects, number(1) - x, x);
  Expr passed = number(0);
  for (int step = 0; step < 12; ++step, z = z + number(1)) passed = passed + number(1) / z;
  Expr series = number(0);
  for (const double term : {-691. / 32760, 1. / 132, -1. / 240, 1. / 252, -1. / 120, 1. / 12})
    series = (series + number(term)) / (z * z);
  const Expr value = call(Op::Log, z) - number(0.5) / z - series - passed;
  const Expr pi = number(std::numbers::pi);
  const Expr cotangent = pi / call(Op::Tan, pi * (x - call(Op::Rint, x)));
  return cast(argument->type, select(reflects, value - cotangent, value));
}

}  // namespace

Expr derivative(Expr node, std::size_t operand) {
  using std::numbers::inv_sqrtpi;
  using std::numbers::ln10;
  using std::numbers::ln2;
  const auto number = [&](double value) { return constant_like(node, value); };
  const Expr zero = number(0);
  const Expr one = number(1);
  const bool first = operand == 0;
  const Expr y = node;
  const Expr x = node[operand];
  const Expr other = node->operands.size() > 1 ? node[first ? 1 : 0] : Expr();
  const auto sign = [&](Expr a) {
    return select(lt(zero, a), one, select(lt(a, zero), -one, zero));
  };
  const auto radius = [&] { return call(Op::Hypot, x, other); };
  switch (node->op) {
    case Op::Neg: return -one;
    case Op::Add: return one;
    case Op::Sub: return first ? one : -one;
    case Op::Mul: return other;
    case Op::Div: return first ? one / other : -(y * (one / x));
    case Op::Fma: return operand == 2 ? one : other;
    case Op::Fabs: return sign(x);
    case Op::Fmin:
    case Op::Fmax: return select(eq(x, other), number(0.5), select(eq(x, y), one, zero));
    case Op::Copysign: return first ? sign(x) * sign(y) : Expr();
    case Op::Floor:
    case Op::Ceil:
    case Op::Trunc:
    case Op::Round:
    case Op::Rint: return {};
    case Op::Sqrt: return number(0.5) / y;
    case Op::Fmod:
    case Op::Remainder: return first ? one : call(Op::Rint, (y - other) / x);
    case Op::Ldexp: return call(Op::Ldexp, one, other);
    case Op::Exp: return y;
    case Op::Exp2: return y * number(ln2);
    case Op::Expm1: return call(Op::Exp, x);
    case Op::Log: return one / x;
    case Op::Log2: return number(1 / ln2) / x;
    case Op::Log10: return number(1 / ln10) / x;
    case Op::Log1p: return one / (one + x);
    case Op::Pow:
      if (first) return select(eq(other, zero), zero, other * call(Op::Pow, x, other - one));
      return select(eq(other, zero) & le(zero, x), zero, y * call(Op::Log, other));
    case Op::Cbrt: return one / (number(3) * y * y);
    case Op::Hypot: return select(eq(y, zero), zero, x / y);
    case Op::Sin: return call(Op::Cos, x);
    case Op::Cos: return -call(Op::Sin, x);
    case Op::Tan: return one + y * y;
    case Op::Asin: return one / call(Op::Sqrt, (one - x) * (one + x));
    case Op::Acos: return -one / call(Op::Sqrt, (one - x) * (one + x));
    case Op::Atan: return one / (one + x * x);
    case Op::Atan2:
      return select(eq(radius(), zero), zero, (first ? other : -other) / radius() / radius());
    case Op::Sinh: return call(Op::Cosh, x);
    case Op::Cosh: return call(Op::Sinh, x);
    case Op::Tanh: return (one - y) * (one + y);
    case Op::Asinh: return one / call(Op::Hypot, x, one);
    case Op::Acosh: return one / (call(Op::Sqrt, x - one) * call(Op::Sqrt, x + one));
    case Op::Atanh: return one / ((one - x) * (one + x));
    case Op::Erf: return number(2 * inv_sqrtpi) * call(Op::Exp, -(x * x));
    case Op::Erfc: return number(-2 * inv_sqrtpi) * call(Op::Exp, -(x * x));
    case Op::Tgamma: return y * digamma(x);
    case Op::Lgamma: return digamma(x);
    default: throw std::logic_error("this operation has no derivative");
  }
}

}  // namespace scanjit::ir
