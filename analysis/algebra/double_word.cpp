// Error-free sums and products, written as IR.
#include "analysis/algebra/double_word.hpp"

#include <limits>

#include "analysis/algebra/linear_form.hpp"
#include "analysis/facts/rewrite.hpp"

namespace scanjit::analysis::double_word {
namespace {

using namespace ir;

// What rounding took from `a + b` to give `sum` (Knuth's TwoSum).
Expr sum_error(Expr a, Expr b, Expr sum) {
  const Expr b_part = sum - a;
  return (a - (sum - b_part)) + (b - b_part);
}

// `error + factor * low`, where a low word that is known to be zero costs nothing.
Expr gather(Expr error, Expr factor, Expr low) {
  if (equals(low, 0)) return error;
  if (equals(error, 0)) return signed_product(factor, low);
  return equals(factor, 1) ? error + low : call(Op::Fma, factor, low, error);
}

}  // namespace

Tuple from(Expr number) { return {number, constant_like(number, 0)}; }

Tuple sum(const Tuple& a, const Tuple& b) {
  const Expr one = constant_like(a[0], 1);
  const Expr high = signed_sum(a[0], b[0]);
  return {high, gather(gather(sum_error(a[0], b[0], high), one, a[1]), one, b[1])};
}

Tuple product(const Tuple& a, const Tuple& b) {
  const Expr high = signed_product(a[0], b[0]);
  const bool exact = equals(a[0], -1) || equals(b[0], -1);
  const Expr error = exact ? constant_like(high, 0) : call(Op::Fma, a[0], b[0], -high);
  return {high, gather(gather(error, a[0], b[1]), b[0], a[1])};
}

Tuple quotient(const Tuple& a, Expr divisor) {
  const Expr one = constant_like(divisor, 1);
  const Expr reciprocal = one / divisor;
  const Expr high = signed_product(reciprocal, a[0]);
  return {high, gather(call(Op::Fma, -high, divisor, a[0]), one, a[1]) * reciprocal};
}

// These two start from the nearest double, since after a cancellation the high word is far from it.
Tuple reciprocal(const Tuple& a) {
  const Tuple exact = equals(a[1], 0) ? a : normalised(a);
  const Expr one = constant_like(a[0], 1);
  const Expr high = one / exact[0];
  return {high, gather(call(Op::Fma, -high, exact[0], one), -high, exact[1]) * high};
}

Tuple root(const Tuple& a) {
  const Tuple exact = equals(a[1], 0) ? a : normalised(a);
  const Expr high = call(Op::Sqrt, exact[0]);
  return {high, (call(Op::Fma, -high, high, exact[0]) + exact[1]) / (high + high)};
}

Expr rounded(const Tuple& a) {
  if (equals(a[1], 0)) return a[0];
  const Expr sum = a[0] + a[1];
  // Adding a low word of 0.0 would turn a high word of -0.0 into 0.0.
  return select(is_nan(sum) | eq(a[1], constant_like(sum, 0)), a[0], sum);
}

Tuple normalised(const Tuple& a) {
  const Expr high = rounded(a);
  return {high, sum_error(a[0], a[1], high)};
}

Tuple normalised_if_finite(const Tuple& a) {
  const Expr high = a[0] + a[1];
  return {high, a[1] - (high - a[0])};
}

// The low word of such a number is already zero, or wrong by its whole size.
std::vector<Tuple> flushed(std::vector<Tuple> numbers) {
  Expr all;
  for (const Tuple& a : numbers) {
    const Expr tiny = lt(magnitude(a[0]), constant_like(a[0], std::numeric_limits<double>::min()));
    all = all ? all & tiny : tiny;
  }
  for (Tuple& a : numbers)
    a[0] = select(all, call(Op::Copysign, constant_like(a[0], 0), a[0]), a[0]);
  return numbers;
}

}  // namespace scanjit::analysis::double_word
