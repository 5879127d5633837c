// Divisors form a semiring that adds by `gcd`. Only 0 and 1 ever multiply, so nothing overflows.
#include "analysis/families/gcd.hpp"

#include <algorithm>

#include "analysis/algebra/linear_monoid.hpp"
#include "analysis/facts/rewrite.hpp"
#include "analysis/facts/terms.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

// The `v` of a node that is either `v` or `-v`, which have the same divisors. Otherwise null.
Expr without_sign(Expr node) {
  if (node->op != Op::Select || Terms::of(node[1]).plus(Terms::of(node[2])) != Terms{}) return {};
  const Terms second = Terms::of(node[2]);
  return !second.multiples.empty() && second.multiples.begin()->second > 0 ? node[2] : node[1];
}

class Divisors final : public Semiring {
 public:
  Divisors(Expr like, bool exact)
      : graph_(like->graph), type_(integer_type(size_of(like->type), false)), exact_(exact) {}

  [[nodiscard]] std::string name() const override { return "over greatest common divisors"; }
  [[nodiscard]] Monoid::Fidelity fidelity() const override {
    return exact_ ? Monoid::Fidelity::Exact : Monoid::Fidelity::Checked;
  }

  [[nodiscard]] std::optional<LinearForm> read(Expr node, const FormReader& forms) const override {
    if (!is_integer(node->type)) return std::nullopt;
    if (node->op == Op::Gcd) return forms.sum(forms.of(node[0]), forms.of(node[1]));
    const Expr same = node->op == Op::Cast ? node[0] : without_sign(node);
    return same ? std::optional(forms.of(same)) : std::nullopt;
  }

  [[nodiscard]] Element embed(Expr value) const override {
    if (!is_signed_integer(value->type)) return {cast(type_, value)};
    return {cast(type_, select(lt(value, constant_like(value, 0)), -value, value))};
  }
  [[nodiscard]] Expr project(const Element& element, Type type) const override {
    return cast(type, element[0]);
  }
  [[nodiscard]] Element zero() const override { return {graph_->constant(type_, 0)}; }
  [[nodiscard]] Element one() const override { return {graph_->constant(type_, 1)}; }

 private:
  [[nodiscard]] Element plus(const Element& a, const Element& b) const override {
    return {call(Op::Gcd, a[0], b[0])};
  }
  [[nodiscard]] Element times(const Element& a, const Element& b) const override {
    return {a[0] * b[0]};
  }

  Graph* graph_;
  Type type_;
  bool exact_;
};

}  // namespace

Match match_gcd(const Component& component) {
  const Expr first = component.state().front();
  const auto op = [](Expr node) { return node->op; };
  if (!is_integer(first->type) || std::ranges::count(component.dependents(), Op::Gcd, op) == 0) {
    return Decline{};
  }
  const Reset reset = split_reset(component);
  const auto signed_by_state = [&](Expr node) {
    return node->op == Op::Select && component.is_dependent(node[0]) && without_sign(node);
  };
  const Tuple values = nodes_reached(reset.rest, [&](Expr node) {
    return signed_by_state(node) ? Tuple{without_sign(node)} : node->operands;
  });
  // A map knows no sign, and no more bits than the state's.
  const Divisors divisors(first, std::ranges::all_of(values, [&](Expr node) {
                            return node->type == first->type && !is_signed_integer(node->type) &&
                                   !signed_by_state(node);
                          }));
  const auto row = linearise(reset.rest, divisors, values);
  if (const auto* decline = std::get_if<Decline>(&row)) return *decline;
  return linear_monoid(reset, std::get<Matrix>(row), divisors);
}

}  // namespace scanjit::analysis
