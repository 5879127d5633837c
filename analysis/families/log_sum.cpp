// The step is linear in the exponentials of its variables. People guard it against overflow in many
// ways, with a maximum, an absolute value or a branch, and each of those has to cancel out.
#include "analysis/families/log_sum.hpp"

#include <algorithm>
#include <limits>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "analysis/algebra/linear_monoid.hpp"
#include "analysis/algebra/wide.hpp"
#include "analysis/facts/rewrite.hpp"
#include "analysis/facts/terms.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

// The logarithm of the sum of the exponentials of these.
using Summands = std::vector<Terms>;

bool same_sum(const Summands& a, const Summands& b) { return std::ranges::is_permutation(a, b); }

// The `t` of `t == -infinity`. Otherwise null.
Expr tested_for_zero(Expr test) {
  constexpr double kLogOfZero = -std::numeric_limits<double>::infinity();
  if (test->op != Op::Eq || !is_float(test[0]->type)) return {};
  return equals(test[1], kLogOfZero) ? test[0] : equals(test[0], kLogOfZero) ? test[1] : Expr();
}

// NOLINTBEGIN(misc-no-recursion): the budget bounds it.

// Takes a node apart, latest atom first, until only the variables and selects on the row are left.
class Expander {
 public:
  explicit Expander(const Component& component) : component_(&component) {}

  std::optional<Summands> expand(Expr node) { return expand({Terms::of(node)}, {}); }

  // The one dependent atom of a summand that `expand` gave, or null.
  [[nodiscard]] Expr leaf_of(const Terms& terms) const {
    for (const auto& [atom, multiple] : terms.multiples) {
      if (component_->is_dependent(atom)) return atom;
    }
    return {};
  }

 private:
  [[nodiscard]] bool is_open(Expr atom) const {
    if (!component_->is_dependent(atom) || atom->op == Op::Variable) return false;
    return atom->op != Op::Select || component_->is_dependent(atom[0]) || tested_for_zero(atom[0]);
  }

  [[nodiscard]] bool is_linear(const Terms& terms) const {
    const Expr leaf = leaf_of(terms);
    return std::ranges::all_of(terms.multiples, [&](const auto& term) {
      return term.first == leaf ? term.second == 1 : !component_->is_dependent(term.first);
    });
  }

  // `positive` lists what is known to be, in the case at hand.
  std::optional<Summands> expand(const Summands& sum, const Summands& positive) {
    if (--budget_ < 0) return std::nullopt;
    Expr latest;
    for (const Terms& terms : sum) {
      for (const auto& [atom, multiple] : terms.multiples) {
        if (is_open(atom) && (!latest || atom->id > latest->id)) latest = atom;
      }
    }
    if (!latest) {
      const bool linear = std::ranges::all_of(sum, [&](const Terms& t) { return is_linear(t); });
      return linear ? std::optional(sum) : std::nullopt;
    }
    const auto first = [&] { return Terms::of(latest[0]); };
    switch (latest->op) {
      case Op::Log:
      case Op::Log1p: {
        Summands inside(latest->op == Op::Log1p ? 1 : 0);
        if (!add_exponents(latest[0], {}, inside)) return std::nullopt;
        return replace(sum, latest, inside, positive);
      }
      case Op::Fabs:
        return split(sum, latest, first(), first(), Terms().plus(first(), -1), positive);
      case Op::Fmax:
      case Op::Fmin: {
        const Terms second = Terms::of(latest[1]);
        const Terms margin = first().plus(second, -1);
        return latest->op == Op::Fmax ? split(sum, latest, margin, first(), second, positive)
                                      : split(sum, latest, margin, second, first(), positive);
      }
      case Op::Select: return expand_select(sum, latest, positive);
      default: return std::nullopt;
    }
  }

  std::optional<Summands> expand_select(const Summands& sum, Expr node, const Summands& positive) {
    const Expr test = node[0];
    if (const Expr absent = tested_for_zero(test)) {
      // A guard may only leave out the summand that it has found to be zero.
      const auto guarded = expand({Terms::of(node[1]), Terms::of(absent)}, {});
      const auto general = expand(node[2]);
      if (!guarded || !general || !same_sum(*guarded, *general)) return std::nullopt;
      return replace(sum, node, {Terms::of(node[2])}, positive);
    }
    if ((test->op != Op::Lt && test->op != Op::Le) || !is_float(test[0]->type)) return std::nullopt;
    return split(sum, node, difference(test[1], test[0]), Terms::of(node[1]), Terms::of(node[2]),
                 positive);
  }

  // `atom` is `above` where `margin` is positive and `below` elsewhere. Both must come to one sum.
  std::optional<Summands> split(const Summands& sum, Expr atom, const Terms& margin,
                                const Terms& above, const Terms& below, Summands positive) {
    const Terms opposite = Terms().plus(margin, -1);
    if (std::ranges::count(positive, margin) > 0) return replace(sum, atom, {above}, positive);
    if (std::ranges::count(positive, opposite) > 0) return replace(sum, atom, {below}, positive);
    positive.push_back(margin);
    const auto one = replace(sum, atom, {above}, positive);
    if (!one) return std::nullopt;
    positive.back() = opposite;
    const auto other = replace(sum, atom, {below}, positive);
    return other && same_sum(*one, *other) ? one : std::nullopt;
  }

  std::optional<Summands> replace(const Summands& sum, Expr atom, const Summands& value,
                                  const Summands& positive) {
    constexpr std::size_t kMaxSummands = 32;
    Summands replaced;
    for (Terms terms : sum) {
      const auto term = terms.multiples.extract(atom);
      if (term.empty()) {
        replaced.push_back(terms);
        continue;
      }
      if (value.size() > 1 && term.mapped() != 1) return std::nullopt;
      for (const Terms& each : value) replaced.push_back(terms.plus(each, term.mapped()));
    }
    return replaced.size() > kMaxSummands ? std::nullopt : expand(replaced, positive);
  }

  // Appends the logarithms of the summands of `node`, each plus `shift`.
  bool add_exponents(Expr node, const Terms& shift, Summands& sum) {
    if (--budget_ < 0) return false;
    const auto logarithm = [&](Expr factor) {
      return shift.plus(Terms::of(call(Op::Log, cast(Type::F64, factor))));
    };
    if (node->op == Op::Exp || !component_->is_dependent(node)) {
      sum.push_back(node->op == Op::Exp ? shift.plus(Terms::of(node[0])) : logarithm(node));
      return true;
    }
    if (node->op == Op::Cast) return is_float(node[0]->type) && add_exponents(node[0], shift, sum);
    if (node->op == Op::Add) {
      return add_exponents(node[0], shift, sum) && add_exponents(node[1], shift, sum);
    }
    if (node->op != Op::Mul) return false;
    const std::size_t factor = component_->is_dependent(node[0]) ? 1 : 0;
    return !component_->is_dependent(node[factor]) &&
           add_exponents(node[1 - factor], logarithm(node[factor]), sum);
  }

  const Component* component_;
  int budget_ = 2000;
};

// NOLINTEND(misc-no-recursion)

// An element is the logarithm of its largest summand, and then the rest of the sum as a share of
// that summand. So adding takes an exponential, but no logarithm.
class Logarithms final : public Semiring {
 public:
  explicit Logarithms(const Component& component) : wide_(component, false), expander_(component) {}

  // What `read` will need to have been read, or nothing if it will decline.
  Tuple prepare(Expr node) {
    const std::optional<Summands> sum = expander_.expand(node);
    if (!sum) return {};
    Tuple leaves;
    for (const Terms& terms : sums_[node] = *sum) {
      if (const Expr leaf = expander_.leaf_of(terms)) leaves.push_back(leaf);
    }
    return leaves;
  }

  [[nodiscard]] std::string name() const override { return "over log-add-exp, " + wide_.name(); }
  [[nodiscard]] Monoid::Fidelity fidelity() const override { return wide_.fidelity(); }

  [[nodiscard]] std::string suffix(std::size_t word) const override {
    return word == wide_.words() ? "_rest" : Semiring::suffix(word);
  }

  [[nodiscard]] std::optional<LinearForm> read(Expr node, const FormReader& forms) const override {
    if (!sums_.contains(node)) return std::nullopt;
    std::optional<LinearForm> sum;
    for (const Terms& terms : sums_.at(node)) {
      const Expr leaf = expander_.leaf_of(terms);
      Element factor = alone(wide_.constant(static_cast<double>(terms.constant)));
      for (const auto& [atom, multiple] : terms.multiples) {
        if (atom == leaf) continue;
        const Element times = wide_.constant(static_cast<double>(multiple));
        factor = multiply(
            factor, multiple == 1 ? embed(atom) : alone(wide_.product(times, wide_.embed(atom))));
      }
      const LinearForm form = forms.scaled(forms.of(leaf ? leaf : one()[0]), factor);
      sum = sum ? forms.sum(*sum, form) : form;
    }
    return sum;
  }

  [[nodiscard]] Element embed(Expr value) const override { return alone(wide_.embed(value)); }
  [[nodiscard]] Expr project(const Element& element, Type type) const override {
    return wide_.project(largest(reduce(element)), type);
  }
  [[nodiscard]] Element zero() const override { return alone(wide_.infinity(false)); }
  [[nodiscard]] Element one() const override { return alone(wide_.constant(0)); }

  // Products would soon take the rest out of range.
  [[nodiscard]] Element reduce(const Element& element) const override {
    if (equals(element.back(), 0)) return element;
    return alone(wide_.sum(largest(element), wide_.embed(call(Op::Log1p, element.back()))));
  }

 private:
  static Element largest(Element element) {
    element.pop_back();
    return element;
  }
  static Element with_rest(Element largest, Expr rest) {
    largest.push_back(rest);
    return largest;
  }
  static Element alone(const Element& summand) {
    return with_rest(summand, constant_like(summand[0], 0));
  }

  [[nodiscard]] Element plus(const Element& a, const Element& b) const override {
    const Expr gap = wide_.project(wide_.sum(largest(a), Wide::negated(largest(b))), Type::F64);
    // Two equal infinities have no difference.
    const Expr share = call(Op::Exp, select(is_nan(gap), constant_like(gap, 0), -magnitude(gap)));
    const Expr rises = lt(gap, constant_like(gap, 0)) | is_nan(b[0]);
    const Element lesser = select_each(rises, a, b);
    Element sum = select_each(rises, b, a);
    sum.back() = sum.back() + call(Op::Fma, share, lesser.back(), share);
    return sum;
  }
  [[nodiscard]] Element times(const Element& a, const Element& b) const override {
    const Expr x = a.back();
    const Expr y = b.back();
    const Element sum = wide_.sum(largest(a), largest(b));
    if (equals(x, 0)) return with_rest(sum, y);
    if (equals(y, 0)) return with_rest(sum, x);
    return with_rest(sum, call(Op::Fma, x, y, x + y));
  }

  Wide wide_;
  Expander expander_;
  std::unordered_map<Expr, Summands> sums_;
};

}  // namespace

Match match_log_sum(const Component& component) {
  const auto is_logarithm = [](Expr node) { return node->op == Op::Log || node->op == Op::Log1p; };
  if (!std::ranges::all_of(component.state(), [](Expr each) { return is_float(each->type); }) ||
      std::ranges::none_of(component.dependents(), is_logarithm)) {
    return Decline{};
  }
  const Reset reset = split_reset(component);
  Logarithms logarithms(reset.rest);
  const Tuple values = nodes_reached(reset.rest, [&](Expr node) {
    const bool plain =
        node->op == Op::Variable || (node->op == Op::Select && !component.is_dependent(node[0]));
    return plain ? node->operands : logarithms.prepare(node);
  });
  const auto row = linearise(reset.rest, logarithms, values);
  if (!std::holds_alternative<Matrix>(row)) return Decline{};
  Monoid monoid = linear_monoid(reset, std::get<Matrix>(row), logarithms);
  monoid.tolerance.errors = Tolerance::Errors::Largest;
  return monoid;
}

}  // namespace scanjit::analysis
