// Maps are kept in about twice the state's precision, because an error in a multiplier repeats in
// every chunk and so adds up where the loop's errors cancel. docs/numerics.md has the argument.
#include "analysis/families/real_affine.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "analysis/algebra/double_word.hpp"
#include "analysis/algebra/linear_monoid.hpp"
#include "analysis/facts/rewrite.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

// Whether the step only ever scales its one variable, so that an infinite state stays infinite
// and a zero contributes zero. Adding two dependent terms soon turns an infinity into NaN.
bool only_scales(const Component& component) {
  return component.size() == 1 && std::ranges::none_of(component.dependents(), [&](Expr node) {
           return is_sum(node) && component.is_dependent(node[0]) &&
                  component.is_dependent(node[1]);
         });
}

bool chooses_between_updates(const Component& component) {
  const auto is_update = [&](Expr arm) {
    return component.is_dependent(arm) && arm->op != Op::Variable;
  };
  return std::ranges::any_of(component.dependents(), [&](Expr node) {
    return node->op == Op::Select && is_update(node[1]) && is_update(node[2]);
  });
}

// The real numbers, as one double or as two.
class Reals final : public Semiring {
 public:
  Reals(const Component& component, bool two_words)
      : graph_(&component.graph()),
        two_words_(two_words),
        coupled_(component.size() > 1),
        only_scales_(only_scales(component)) {}

  [[nodiscard]] std::string name() const override {
    return two_words_ ? "over the reals, in pairs of doubles" : "over the reals, in double";
  }
  [[nodiscard]] Monoid::Fidelity fidelity() const override { return Monoid::Fidelity::Rounded; }

  [[nodiscard]] std::optional<LinearForm> read(Expr node, const FormReader& forms) const override {
    if (!is_float(node->type)) return std::nullopt;
    switch (node->op) {
      case Op::Cast: return forms.of(node[0]);
      case Op::Div:
        if (forms.is_dependent(node[1])) return std::nullopt;
        return forms.scaled(forms.of(node[0]), quotient(one(), node[1]));
      case Op::Fma: {
        const std::optional<LinearForm> product = forms.product(node[0], node[1]);
        if (!product) return std::nullopt;
        return forms.sum(*product, forms.of(node[2]));
      }
      default: return forms.arithmetic(node);
    }
  }

  [[nodiscard]] Element embed(Expr value) const override {
    const Expr wide = cast(Type::F64, value);
    return two_words_ ? double_word::from(wide) : Element{wide};
  }
  [[nodiscard]] Expr project(const Element& element, Type type) const override {
    return cast(type, two_words_ ? double_word::rounded(element) : element[0]);
  }
  // Adding -0.0 changes nothing, where adding 0.0 would change -0.0.
  [[nodiscard]] Element zero() const override { return embed(graph_->constant(Value::of(-0.0))); }
  [[nodiscard]] Element one() const override { return embed(graph_->constant(Value::of(1.0))); }

  // Zero times infinity is here taken for a composed multiplier that left the range of a double,
  // and the loop would have kept the state. The seam check catches a multiplier that really is so.
  [[nodiscard]] Element act(const Element& multiplier, const Element& value) const override {
    Element product = multiply(multiplier, value);
    if (only_scales_ && !product.empty() && multiplier != one()) {
      const Expr kept = call(Op::Copysign, one()[0], multiplier[0]) * value[0];
      product[0] = select(is_nan(product[0]) & ~is_nan(multiplier[0]), kept, product[0]);
    }
    return product;
  }

  [[nodiscard]] Element settle(const Element& element) const override {
    return two_words_ ? double_word::normalised_if_finite(element) : element;
  }
  // All at once, since a rotation that lacked some of its entries would be only slightly wrong.
  [[nodiscard]] std::vector<Element> flush(std::vector<Element> multipliers) const override {
    return two_words_ ? double_word::flushed(std::move(multipliers)) : multipliers;
  }

  // The offsets are where the rows take a zero state, so the step itself advances them. That
  // treats infinities as the loop does, and never forms `1 - k`. It needs all the words, since an
  // offset that cancels a large state is far larger than what the loop rounds.
  [[nodiscard]] std::optional<std::vector<Element>> advance(
      const Component& component, const std::vector<Element>& offsets) const override {
    // Where the step only scales, its linear form does as well, and computes one arm and not both.
    if (only_scales_ && chooses_between_updates(component)) return std::nullopt;
    std::unordered_map<Expr, Element> values;
    const auto of = [&](Expr node) {
      return component.is_dependent(node) ? values.at(node) : embed(node);
    };
    const Element minus_one = embed(-one()[0]);
    const auto evaluate = [&](Expr node) -> Element {
      switch (node->op) {
        case Op::Variable: return offsets[component.position(node)];
        case Op::Cast: return of(node[0]);
        case Op::Neg: return times(minus_one, of(node[0]));
        case Op::Add: return plus(of(node[0]), of(node[1]));
        case Op::Sub: return plus(of(node[0]), times(minus_one, of(node[1])));
        case Op::Mul: return times(of(node[0]), of(node[1]));
        case Op::Div: return quotient(of(node[0]), node[1]);
        case Op::Fma: return plus(times(of(node[0]), of(node[1])), of(node[2]));
        default: return select_each(node[0], of(node[1]), of(node[2]));
      }
    };
    for (const Expr node : component.dependents()) values[node] = evaluate(node);
    std::vector<Element> advanced;
    for (const Expr value : component.step()) advanced.push_back(of(value));
    return advanced;
  }

 private:
  [[nodiscard]] Element plus(const Element& a, const Element& b) const override {
    if (two_words_) return double_word::sum(a, b);
    return {coupled_ ? fused_sum(a[0], b[0]) : signed_sum(a[0], b[0])};
  }
  [[nodiscard]] Element times(const Element& a, const Element& b) const override {
    return two_words_ ? double_word::product(a, b) : Element{signed_product(a[0], b[0])};
  }
  [[nodiscard]] Element quotient(const Element& a, Expr divisor) const {
    const Expr wide = cast(Type::F64, divisor);
    return two_words_ ? double_word::quotient(a, wide) : Element{a[0] / wide};
  }

  Graph* graph_;
  bool two_words_;
  bool coupled_;  // A single variable has too few products for fusing them to matter.
  bool only_scales_;
};

// The correction in Kahan's sum is zero in exact arithmetic, so a map would throw it away. It shows
// as a sum in which the variables all cancel.
std::optional<Decline> find_compensation(const Component& component, const Semiring& reals) {
  if (component.size() == 1) return std::nullopt;
  FormReader forms(component, reals);
  const auto ignores_state = [&](Expr node) {
    const LinearForm form = forms.of(node);
    return std::all_of(form.begin(), form.end() - 1, [](const Element& entry) {
      return entry.empty() || equals(entry[0], 0.0) || equals(entry[0], -0.0);
    });
  };
  for (const Expr node : component.dependents()) {
    forms.read(node);
    if (is_sum(node) && ignores_state(node) && !ignores_state(node[0])) {
      return Decline{fmt::format("the update of {} keeps track of its own rounding error, which a "
                                 "map would lose; a plain sum in `double` can be scanned",
                                 component.names()),
                     node->span};
    }
  }
  return std::nullopt;
}

}  // namespace

Match match_real_affine(const Component& component) {
  const Tuple& state = component.state();
  const auto type = [](Expr variable) { return variable->type; };
  if (!std::ranges::all_of(state, is_float, type)) return Decline{};
  const Reset reset = split_reset(component);
  const Reals reals(reset.rest, std::ranges::count(state, Type::F64, type) > 0);
  const auto linear = linearise(reset.rest, reals);
  if (const auto* decline = std::get_if<Decline>(&linear)) return *decline;
  const auto& row = std::get<Matrix>(linear);
  if (const auto decline = find_compensation(reset.rest, reals)) return *decline;
  Monoid monoid = linear_monoid(reset, row, reals);
  monoid.domain = state.size() == 1 ? Monoid::Domain::OrdinaryOrNan : Monoid::Domain::Ordinary;
  // A plain sum has no multiplier to get wrong.
  monoid.tolerance.any_finite = state.size() == 1 && row[0][0] == reals.one();
  Tuple zeros;
  for (const Expr variable : state) zeros.push_back(constant_like(variable, 0));
  monoid.tolerance.terms = step_from(component, zeros);
  return monoid;
}

}  // namespace scanjit::analysis
