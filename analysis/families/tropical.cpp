// An extreme distributes over a sum, over a product of numbers that are not negative, and over the
// opposite extreme. That makes six semirings.
#include "analysis/families/tropical.hpp"

#include <fmt/format.h>

#include <cstdint>
#include <limits>
#include <span>

#include "analysis/algebra/extremes.hpp"
#include "analysis/algebra/linear_monoid.hpp"
#include "analysis/algebra/wide.hpp"
#include "analysis/facts/range.hpp"
#include "analysis/facts/rewrite.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

enum class Times : std::uint8_t { Plus, Product, Opposite };

class Tropical final : public Semiring {
 public:
  Tropical(const Extremes& extremes, const Wide& wide, bool larger, Times times)
      : extremes_(&extremes), wide_(wide), larger_(larger), times_(times) {}

  [[nodiscard]] std::string name() const override {
    const char* opposite = larger_ ? "min" : "max";
    const char* times = times_ == Times::Plus      ? "plus"
                        : times_ == Times::Product ? "times"
                                                   : opposite;
    return fmt::format("over {}-{}, {}", larger_ ? "max" : "min", times, wide_.name());
  }
  [[nodiscard]] Monoid::Fidelity fidelity() const override { return wide_.fidelity(); }

  [[nodiscard]] std::optional<LinearForm> read(Expr node, const FormReader& forms) const override {
    if (const auto found = extremes_->by_node.find(node); found != extremes_->by_node.end()) {
      const auto [larger, a, b] = found->second;
      if (larger == larger_) return forms.sum(forms.of(a), forms.of(b));
      return times_ == Times::Opposite ? forms.product(a, b) : std::nullopt;
    }
    if (node->op == Op::Cast) return forms.of(node[0]);
    if (times_ == Times::Opposite) return std::nullopt;
    const bool adds = times_ == Times::Plus;
    if (node->op == (adds ? Op::Add : Op::Mul)) return forms.product(node[0], node[1]);
    const bool inverts = adds ? node->op == Op::Sub : node->op == Op::Div && is_float(node->type);
    if (!inverts || forms.is_dependent(node[1])) return std::nullopt;
    const Element operand = embed(node[1]);
    return forms.scaled(forms.of(node[0]),
                        adds ? Wide::negated(operand) : wide_.quotient(one(), operand[0]));
  }

  // A product distributes over no negative number. An integer seam finds that out by itself.
  [[nodiscard]] Element embed(Expr value) const override {
    if (times_ != Times::Product || !wide_.for_floats()) return wide_.embed(value);
    return wide_.embed(select(lt(value, constant_like(value, 0)),
                              constant_like(value, std::numeric_limits<double>::quiet_NaN()),
                              value));
  }
  [[nodiscard]] Expr project(const Element& element, Type type) const override {
    return wide_.project(element, type);
  }
  [[nodiscard]] Element zero() const override {
    return times_ == Times::Product && larger_ ? wide_.constant(0) : wide_.infinity(!larger_);
  }
  [[nodiscard]] Element one() const override {
    if (times_ == Times::Opposite) return wide_.infinity(larger_);
    return wide_.constant(times_ == Times::Plus ? 0 : 1);
  }
  [[nodiscard]] Element settle(const Element& element) const override {
    return times_ == Times::Product ? wide_.normalised(element) : element;
  }
  [[nodiscard]] std::vector<Element> flush(std::vector<Element> multipliers) const override {
    if (times_ != Times::Product) return multipliers;
    for (Element& multiplier : multipliers) multiplier = wide_.flushed(multiplier);
    return multipliers;
  }

 private:
  [[nodiscard]] Element plus(const Element& a, const Element& b) const override {
    return wide_.extreme(larger_, a, b);
  }
  [[nodiscard]] Element times(const Element& a, const Element& b) const override {
    if (times_ == Times::Opposite) return wide_.extreme(!larger_, a, b);
    return times_ == Times::Plus ? wide_.sum(a, b) : wide_.product(a, b);
  }

  const Extremes* extremes_;
  Wide wide_;
  bool larger_;
  Times times_;
};

// Sums of terms of one sign never cancel. Their rounding errors stay in proportion to the distance
// that the state has moved, however many maps repeat them.
bool adds_one_way(const Extremes& extremes, const Wide& narrow, bool larger) {
  const Tropical semiring(extremes, narrow, larger, Times::Plus);
  const auto row = std::get<Matrix>(linearise(extremes.component, semiring, extremes.values));
  Ranges ranges;
  Interval all;
  for (const LinearForm& form : row) {
    for (const Element& term : std::span(form).first(row.size())) {
      if (!term.empty()) all = hull(all, ranges.of(term[0]));
    }
  }
  return all.low >= 0 || all.high <= 0;
}

Monoid monoid_of(const Reset& reset, const Extremes& extremes, Wide wide, bool larger,
                 Times times) {
  if (times == Times::Plus && wide.for_floats() && adds_one_way(extremes, wide.narrowed(), larger))
    wide = wide.narrowed();
  const Tropical semiring(extremes, wide, larger, times);
  Monoid monoid = linear_monoid(
      reset, std::get<Matrix>(linearise(extremes.component, semiring, extremes.values)), semiring);
  if (times != Times::Product) monoid.tolerance.errors = Tolerance::Errors::Largest;
  if (times != Times::Product) monoid.domain = Monoid::Domain::Ordinary;
  return monoid;
}

}  // namespace

Match match_tropical(const Component& component) {
  const Reset reset = split_reset(component);
  const auto found = find_extremes(reset.rest);
  if (const auto* decline = std::get_if<Decline>(&found)) return *decline;
  const auto& extremes = std::get<Extremes>(found);
  const Wide wide(component, extremes.only_picks);
  Decline first;
  for (const Times times : {Times::Plus, Times::Product, Times::Opposite}) {
    // A clamp serves one variable with factors of either sign.
    if (times != Times::Plus && component.size() == 1) break;
    for (const bool larger : {true, false}) {
      const Tropical semiring(extremes, wide, larger, times);
      const auto row = linearise(extremes.component, semiring, extremes.values);
      if (std::holds_alternative<Matrix>(row))
        return monoid_of(reset, extremes, wide, larger, times);
      if (first.reason.empty()) first = std::get<Decline>(row);
    }
  }
  return component.size() == 1 ? Decline{} : first;
}

}  // namespace scanjit::analysis
