// A double fuses each product with the sum that takes it, and a pair keeps its rounding errors.
#include "analysis/algebra/reals.hpp"

#include <utility>

#include "analysis/algebra/double_word.hpp"
#include "analysis/algebra/linear_form.hpp"
#include "analysis/facts/rewrite.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

bool is_written_zero(Expr node, int depth = 8) {  // NOLINT(misc-no-recursion)
  if (node->is_constant()) return node->value.as<double>() == 0;
  if (depth-- == 0) return false;
  switch (node->op) {
    case Op::Cast:
    case Op::Neg:
    case Op::Div: return is_written_zero(node[0], depth);
    case Op::Mul: return is_written_zero(node[0], depth) || is_written_zero(node[1], depth);
    case Op::Add:
    case Op::Sub: return is_written_zero(node[0], depth) && is_written_zero(node[1], depth);
    default: return false;
  }
}

}  // namespace

std::string RealNumbers::name() const { return two_words_ ? "in pairs of doubles" : "in double"; }

std::optional<LinearForm> RealNumbers::read(Expr node, const FormReader& forms) const {
  return is_float(node->type) ? forms.arithmetic(node) : std::nullopt;
}

Element RealNumbers::embed(Expr value) const {
  const Expr wide = cast(Type::F64, value);
  return two_words_ ? double_word::from(wide) : Element{wide};
}

Expr RealNumbers::project(const Element& element, Type type) const {
  if (element.empty()) return graph_->constant(type, 0);
  return cast(type, two_words_ ? double_word::rounded(element) : element[0]);
}

Element RealNumbers::settle(const Element& element) const {
  return two_words_ ? double_word::normalised_if_finite(element) : element;
}

Element RealNumbers::constant(double number) const {
  return embed(graph_->constant(Value::of(number)));
}

Element RealNumbers::coefficient(Expr value) const {
  return is_written_zero(value) ? Element() : embed(value);
}

Element RealNumbers::negated(Element a) {
  for (Expr& word : a) {
    if (!equals(word, 0)) word = -word;
  }
  return a;
}

Element RealNumbers::difference(const Element& a, const Element& b) const {
  return a == b ? Element() : add(a, negated(b));
}

Element RealNumbers::reciprocal(const Element& a) const {
  if (a == one()) return a;
  if (a.empty() || !two_words_) return embed(one()[0] / project(a, Type::F64));
  return double_word::reciprocal(a);
}

Element RealNumbers::root(const Element& a) const {
  if (a.empty() || a == one()) return a;
  return two_words_ ? double_word::root(a) : Element{call(Op::Sqrt, a[0])};
}

Element RealNumbers::plus(const Element& a, const Element& b) const {
  return two_words_ ? double_word::sum(a, b) : Element{fused_sum(b[0], a[0])};
}

Element RealNumbers::times(const Element& a, const Element& b) const {
  return two_words_ ? double_word::product(a, b) : Element{signed_product(a[0], b[0])};
}

}  // namespace scanjit::analysis
