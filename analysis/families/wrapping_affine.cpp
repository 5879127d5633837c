// Wrapping arithmetic is a ring, so these maps are exact. An operation in a wider type agrees with
// the ring on the low bits, which is why promotions and the casts back do no harm.
#include "analysis/families/wrapping_affine.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/algebra/linear_monoid.hpp"
#include "analysis/facts/rewrite.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

class WrappingRing final : public Semiring {
 public:
  explicit WrappingRing(Expr like) : like_(like) {}

  [[nodiscard]] bool holds(Type type) const {
    return is_integer(type) && bits_of(type) >= bits_of(like_->type);
  }

  [[nodiscard]] std::string name() const override {
    return fmt::format("over the integers modulo 2^{}", bits_of(like_->type));
  }
  [[nodiscard]] Monoid::Fidelity fidelity() const override { return Monoid::Fidelity::Exact; }

  [[nodiscard]] std::optional<LinearForm> read(Expr node, const FormReader& forms) const override {
    if (!holds(node->type)) return std::nullopt;
    switch (node->op) {
      case Op::Cast:
      case Op::Bitcast: return forms.of(node[0]);
      case Op::Not: {
        const Expr minus_one = constant_like(node, -1);
        return forms.sum(forms.scaled(forms.of(node[0]), embed(minus_one)), forms.of(minus_one));
      }
      case Op::Shl:
        if (forms.is_dependent(node[1])) return std::nullopt;
        return forms.scaled(forms.of(node[0]), embed(constant_like(node, 1) << node[1]));
      case Op::And:
        if (keeps_low_bits(node[0])) return forms.of(node[1]);
        if (keeps_low_bits(node[1])) return forms.of(node[0]);
        return std::nullopt;
      default: return forms.arithmetic(node);
    }
  }

  [[nodiscard]] Element embed(Expr value) const override { return {cast(like_->type, value)}; }
  [[nodiscard]] Expr project(const Element& element, Type type) const override {
    return cast(type, element[0]);
  }
  [[nodiscard]] Element zero() const override { return {constant_like(like_, 0)}; }
  [[nodiscard]] Element one() const override { return {constant_like(like_, 1)}; }

 private:
  [[nodiscard]] Element plus(const Element& a, const Element& b) const override {
    return {signed_sum(a[0], b[0])};
  }
  [[nodiscard]] Element times(const Element& a, const Element& b) const override {
    return {signed_product(a[0], b[0])};
  }
  [[nodiscard]] bool keeps_low_bits(Expr mask) const {
    return mask->is_constant() && equals(embed(mask)[0], -1);
  }

  Expr like_;
};

}  // namespace

Match match_wrapping_affine(const Component& component) {
  const Expr first = component.state().front();
  const bool one_width = std::ranges::all_of(component.state(), [&](Expr variable) {
    return is_integer(variable->type) && bits_of(variable->type) == bits_of(first->type);
  });
  return one_width ? match_linear(component, WrappingRing(first)) : Decline{};
}

}  // namespace scanjit::analysis
