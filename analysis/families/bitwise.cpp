// Two semirings on each bit, both of which multiply by `&`. One adds by `|`. The other adds by `^`
// and can express all four operations, but takes two words for a plain `s | x`.
#include "analysis/families/bitwise.hpp"

#include <algorithm>

#include "analysis/algebra/linear_monoid.hpp"
#include "analysis/facts/rewrite.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

class Bits final : public Semiring {
 public:
  Bits(Expr like, Op addition) : like_(like), addition_(addition) {}

  [[nodiscard]] std::string name() const override {
    return addition_ == Op::Or ? "over and-or, bit by bit" : "over GF(2), bit by bit";
  }
  [[nodiscard]] Monoid::Fidelity fidelity() const override { return Monoid::Fidelity::Exact; }

  [[nodiscard]] std::optional<LinearForm> read(Expr node, const FormReader& forms) const override {
    if (!holds(node->type)) return std::nullopt;
    if (node->op == Op::Cast) return forms.of(node[0]);
    if (node->op == Op::And) return forms.product(node[0], node[1]);
    if (node->op == addition_) return forms.sum(forms.of(node[0]), forms.of(node[1]));
    if (addition_ != Op::Xor) return std::nullopt;
    if (node->op == Op::Not) return forms.sum(forms.of(node[0]), forms.of(one()[0]));
    if (node->op != Op::Or) return std::nullopt;
    // a | b is a ^ b ^ (a & b).
    const std::optional<LinearForm> both = forms.product(node[0], node[1]);
    if (!both) return std::nullopt;
    return forms.sum(forms.sum(forms.of(node[0]), forms.of(node[1])), *both);
  }

  [[nodiscard]] Element embed(Expr value) const override { return {cast(like_->type, value)}; }
  [[nodiscard]] Expr project(const Element& element, Type type) const override {
    return cast(type, element[0]);
  }
  [[nodiscard]] Element zero() const override { return {constant_like(like_, 0)}; }
  [[nodiscard]] Element one() const override { return {constant_like(like_, -1)}; }

 private:
  // A wider integer has the state's bits at its low end. A cast to Bool looks at all the bits.
  [[nodiscard]] bool holds(Type type) const {
    if (like_->type == Type::Bool) return type == Type::Bool;
    return is_integer(type) && bits_of(type) >= bits_of(like_->type);
  }
  [[nodiscard]] Element plus(const Element& a, const Element& b) const override {
    return {call(addition_, a[0], b[0])};
  }
  [[nodiscard]] Element times(const Element& a, const Element& b) const override {
    return {a[0] & b[0]};
  }

  Expr like_;
  Op addition_;
};

}  // namespace

Match match_bitwise(const Component& component) {
  const Expr first = component.state().front();
  const bool one_width = std::ranges::all_of(component.state(), [&](Expr variable) {
    return !is_float(variable->type) && bits_of(variable->type) == bits_of(first->type);
  });
  if (!one_width) return Decline{};
  Match match = match_linear(component, Bits(first, Op::Or));
  if (std::holds_alternative<Monoid>(match)) return match;
  return match_linear(component, Bits(first, Op::Xor));
}

}  // namespace scanjit::analysis
