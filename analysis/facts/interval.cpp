// Most operations are monotone in each operand, rounding included, so their bounds are at corners.
#include "analysis/facts/interval.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>

#include "analysis/ir/interpreter.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;
using Number = long double;

static_assert(std::numeric_limits<Number>::digits >= 64);
constexpr Number kInfinity = std::numeric_limits<Number>::infinity();

template <class Function>
Interval at_corners(const Interval& a, const Interval& b, Function function) {
  const std::array<Number, 4> corners = {function(a.low, b.low), function(a.low, b.high),
                                         function(a.high, b.low), function(a.high, b.high)};
  if (std::ranges::any_of(corners, [](Number corner) { return std::isnan(corner); })) {
    return {-kInfinity, kInfinity, true};
  }
  return {std::ranges::min(corners), std::ranges::max(corners)};
}

Number magnitude(const Interval& a) { return std::max(-a.low, a.high); }

// The numbers of as many bits as the larger of two that are not negative.
Interval same_width(const Interval& a, const Interval& b) {
  const auto largest = static_cast<std::uint64_t>(std::max(a.high, b.high));
  return {0, std::ldexp(Number{1}, static_cast<int>(std::bit_width(largest))) - 1};
}

Interval integer_result(Expr node, const Interval& a, const Interval& b) {
  const Interval any = Interval::of(node->type);
  const bool natural = a.low >= 0 && b.low >= 0;
  const Interval counts = {0, static_cast<Number>(bits_of(node->type) - 1)};
  const Interval count = b.within(counts) ? b : counts;
  switch (node->op) {
    case Op::Cast:
      if (!is_float(node[0]->type)) return a;
      return hull(intersection({std::trunc(a.low), std::trunc(a.high)}, any),
                  {std::clamp(std::trunc(a.high), any.low, Number{0}),
                   std::clamp(std::trunc(a.low), Number{0}, any.high)});
    case Op::Neg: return {-a.high, -a.low};
    case Op::Add: return {a.low + b.low, a.high + b.high};
    case Op::Sub: return {a.low - b.high, a.high - b.low};
    case Op::Mul: return at_corners(a, b, [](Number x, Number y) { return x * y; });
    case Op::Div:
      if (b.low <= 0) return {natural ? 0 : -magnitude(a), magnitude(a)};
      return at_corners(a, b, [](Number x, Number y) { return (x - std::fmod(x, y)) / y; });
    case Op::Rem: {
      const Number largest = std::max(magnitude(b) - 1, Number{0});
      return {std::clamp(a.low, -largest, Number{0}), std::clamp(a.high, Number{0}, largest)};
    }
    case Op::Not: return {any.low + any.high - a.high, any.low + any.high - a.low};
    case Op::And:
      if (natural) return {0, std::min(a.high, b.high)};
      return a.low >= 0 ? Interval{0, a.high} : b.low >= 0 ? Interval{0, b.high} : any;
    case Op::Or:
    case Op::Xor: return natural ? same_width(a, b) : any;
    case Op::Shl:
      return at_corners(a, count, [](Number x, Number y) { return std::ldexp(x, int(y)); });
    case Op::Shr:
      return at_corners(a, count,
                        [](Number x, Number y) { return std::floor(std::ldexp(x, -int(y))); });
    case Op::Popcount:
    case Op::CountlZero:
    case Op::CountrZero: return {0, counts.high + 1};
    case Op::Gcd: return {0, std::max(a.high, b.high)};
    default: return any;
  }
}

Interval float_result(Expr node, const Interval& a, const Interval& b) {
  const auto rounded = [&](Number x) {
    return node->type == Type::F32 ? Value::of(static_cast<float>(x))
                                   : Value::of(static_cast<double>(x));
  };
  const auto monotone = [&] {
    Interval result = at_corners(a, b, [&](Number x, Number y) {
      return apply(node->op, node->type, std::array{rounded(x), rounded(y)}).as<double>();
    });
    result.nan |= a.nan || b.nan || std::isinf(magnitude(a)) || std::isinf(magnitude(b));
    return result;
  };
  switch (node->op) {
    case Op::Cast: return {rounded(a.low).as<double>(), rounded(a.high).as<double>(), a.nan};
    case Op::Neg: return {-a.high, -a.low, a.nan};
    case Op::Add:
    case Op::Sub: return monotone();
    case Op::Mul:
      if (node[0] == node[1]) return {0, kInfinity, a.nan};
      return a.low >= 0 && b.low >= 0 ? intersection(monotone(), {0, kInfinity, true}) : monotone();
    case Op::Div: return b.low > 0 || b.high < 0 ? monotone() : Interval::of(node->type);
    case Op::Fmin:
    case Op::Fmax: {
      Interval result = monotone();
      if (a.nan) result = hull(result, b);
      if (b.nan) result = hull(result, a);
      return {result.low, result.high, a.nan && b.nan};
    }
    case Op::Fabs: return {0, magnitude(a), a.nan};
    case Op::Floor:
    case Op::Ceil:
    case Op::Trunc:
    case Op::Round:
    case Op::Rint: return {std::floor(a.low), std::ceil(a.high), a.nan};
    case Op::Sqrt:
    case Op::Exp:
    case Op::Exp2:
    case Op::Hypot: return {0, kInfinity, true};
    default: return Interval::of(node->type);
  }
}

}  // namespace

Interval Interval::of(Type type) {
  if (is_float(type)) return {-kInfinity, kInfinity, true};
  return dispatch(type, []<class T>(T) {
    return Interval{static_cast<Number>(std::numeric_limits<T>::min()),
                    static_cast<Number>(std::numeric_limits<T>::max())};
  });
}

Interval Interval::of(Value value) {
  const Number number =
      dispatch(value.type, [&]<class T>(T) { return static_cast<Number>(value.get<T>()); });
  return std::isnan(number) ? of(value.type) : Interval{number, number};
}

Interval hull(const Interval& a, const Interval& b) {
  const bool nan = a.nan || b.nan;
  if (a.empty()) return {b.low, b.high, nan};
  if (b.empty()) return {a.low, a.high, nan};
  return {std::min(a.low, b.low), std::max(a.high, b.high), nan};
}

Interval intersection(const Interval& a, const Interval& b) {
  return {std::max(a.low, b.low), std::min(a.high, b.high), a.nan && b.nan};
}

Interval unwrapped_result(Expr node, std::span<const Interval> operands) {
  if (node->is_constant()) return Interval::of(node->value);
  if (operands.empty() || node->type == Type::Bool) return Interval::of(node->type);
  if (node->op == Op::Index) return operands.front();
  if (node->op == Op::Array) {
    Interval all = operands.front();
    for (const Interval& element : operands) all = hull(all, element);
    return all;
  }
  return is_float(node->type) ? float_result(node, operands.front(), operands.back())
                              : integer_result(node, operands.front(), operands.back());
}

}  // namespace scanjit::analysis
