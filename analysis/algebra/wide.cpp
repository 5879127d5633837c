// One word is plain arithmetic, and two are `double_word`'s.
#include "analysis/algebra/wide.hpp"

#include <algorithm>
#include <limits>

#include "analysis/algebra/double_word.hpp"
#include "analysis/algebra/linear_form.hpp"
#include "analysis/facts/rewrite.hpp"

namespace scanjit::analysis {

using namespace ir;

Wide::Wide(const Component& component, bool exact)
    : graph_(&component.graph()),
      floats_(is_float(component.state().front()->type)),
      rounds_(floats_ && !exact),
      two_words_((rounds_ || !floats_) && std::ranges::any_of(component.state(), [](Expr variable) {
                   return bits_of(variable->type) == 64;
                 })) {}

Wide Wide::narrowed() const {
  Wide narrow = *this;
  narrow.two_words_ = false;
  return narrow;
}

std::string Wide::name() const { return two_words_ ? "in pairs of doubles" : "in double"; }

Monoid::Fidelity Wide::fidelity() const {
  return rounds_ ? Monoid::Fidelity::Rounded : Monoid::Fidelity::Checked;
}

Element Wide::constant(double number) const { return embed(graph_->constant(Value::of(number))); }

Element Wide::infinity(bool positive) const {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  return constant(positive ? kInfinity : -kInfinity);
}

Element Wide::embed(Expr value) const {
  // A negative `int` that is added to an unsigned state is meant as itself, and not as 2^32 more.
  if (value->op == Op::Cast && is_integer(value->type) && is_integer(value[0]->type) &&
      bits_of(value[0]->type) <= bits_of(value->type) &&
      (is_signed_integer(value[0]->type) || bits_of(value[0]->type) < bits_of(value->type))) {
    value = value[0];
  }
  if (!two_words_) return {cast(Type::F64, value)};
  if (is_float(value->type) || bits_of(value->type) < 64) {
    return double_word::from(cast(Type::F64, value));
  }
  const Expr upper = cast(Type::F64, cast(integer_type(4, is_signed_integer(value->type)),
                                          value >> constant_like(value, 32))) *
                     graph_->constant(Value::of(0x1p32));
  const Expr lower = cast(Type::F64, cast(Type::U32, value));
  const Expr high = upper + lower;
  return {high, lower - (high - upper)};
}

Expr Wide::project(const Element& a, Type type) const {
  if (!two_words_) return cast(type, a[0]);
  if (is_float(type)) return cast(type, double_word::rounded(a));
  // The high word of a number near the type's limit can lie beyond it.
  const Expr upper = call(Op::Trunc, a[0] * constant_like(a[0], 0x1p-32));
  const Expr lower = double_word::rounded({a[0] - upper * constant_like(upper, 0x1p32), a[1]});
  const Expr shifted = cast(Type::I64, upper) << graph_->constant(Type::I64, 32);
  return cast(type, shifted + cast(Type::I64, lower));
}

Element Wide::normalised(const Element& a) const {
  return two_words_ ? double_word::normalised(a) : a;
}

Element Wide::flushed(const Element& a) const {
  return two_words_ && floats_ ? double_word::flushed({a}).front() : a;
}

Element Wide::sum(const Element& a, const Element& b) const {
  return two_words_ ? double_word::sum(a, b) : Element{signed_sum(a[0], b[0])};
}

Element Wide::negated(Element a) {
  a[0] = -a[0];
  if (a.size() > 1 && !equals(a[1], 0)) a[1] = -a[1];
  return a;
}

Element Wide::product(const Element& a, const Element& b) const {
  return two_words_ ? double_word::product(a, b) : Element{signed_product(a[0], b[0])};
}

Element Wide::quotient(const Element& a, Expr divisor) const {
  const Expr wide = cast(Type::F64, divisor);
  return two_words_ ? double_word::quotient(a, wide) : Element{a[0] / wide};
}

Expr Wide::less(const Element& a, const Element& b) const {
  if (!two_words_ || a[1] == b[1]) return lt(a[0], b[0]);
  // The low word of an infinity is NaN.
  const Expr lows = b[1] - a[1];
  return lt(a[0] - b[0], select(is_nan(lows), constant_like(lows, 0), lows));
}

Element Wide::extreme(bool larger, const Element& a, const Element& b) const {
  const Expr beats = larger ? less(a, b) : less(b, a);
  return select_each(floats_ ? beats | is_nan(b[0]) : beats, b, a);
}

}  // namespace scanjit::analysis
