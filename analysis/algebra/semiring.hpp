// An algebra in which a step can be linear. A family that defines one gets its monoid from
// `match_linear`.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/algebra/monoid.hpp"

namespace scanjit::analysis {

/// A member of a semiring, in as many words as that takes. With no words it is a structural
/// zero: a term that is left out, which unlike a factor of 0.0 lets no NaN through.
using Element = ir::Tuple;

/// A multiplier for each of the component's variables, and then an offset.
using LinearForm = std::vector<Element>;

class FormReader;

class Semiring {
 public:
  Semiring() = default;
  Semiring(const Semiring&) = delete;
  Semiring& operator=(const Semiring&) = delete;
  virtual ~Semiring() = default;

  /// For `explain`: "over the integers modulo 2^32".
  [[nodiscard]] virtual std::string name() const = 0;
  [[nodiscard]] virtual Monoid::Fidelity fidelity() const = 0;

  /// What the name of a map's field ends in, for each word of an element.
  [[nodiscard]] virtual std::string suffix(std::size_t word) const {
    return word == 0 ? "" : "_low";
  }

  /// The form of a dependent node, from those of its operands, or nothing if it is not linear.
  /// Variables, and selects on a coefficient, are read without asking.
  [[nodiscard]] virtual std::optional<LinearForm> read(ir::Expr node,
                                                       const FormReader& forms) const = 0;

  /// A coefficient or a state variable as an element, and back.
  [[nodiscard]] virtual Element embed(ir::Expr value) const = 0;
  [[nodiscard]] virtual ir::Expr project(const Element& element, ir::Type type) const = 0;

  [[nodiscard]] virtual Element zero() const = 0;
  [[nodiscard]] virtual Element one() const = 0;

  /// These two leave out structural zeros, and factors of one.
  [[nodiscard]] Element add(const Element& a, const Element& b) const {
    return a.empty() ? b : b.empty() ? a : plus(a, b);
  }
  [[nodiscard]] Element multiply(const Element& a, const Element& b) const {
    if (a.empty() || b.empty()) return {};
    return a == one() ? b : b == one() ? a : times(a, b);
  }

  // The rest matters only to semirings that round.

  /// A composed multiplier times a state or an offset.
  [[nodiscard]] virtual Element act(const Element& multiplier, const Element& value) const {
    return multiply(multiplier, value);
  }
  /// The form in which a map stores an element after sums that may have cancelled.
  [[nodiscard]] virtual Element settle(const Element& element) const { return element; }
  /// The form in which it stores one after composing, where that is too costly for every row.
  [[nodiscard]] virtual Element reduce(const Element& element) const { return element; }
  /// The form in which it stores products of multipliers that later rows may magnify.
  [[nodiscard]] virtual std::vector<Element> flush(std::vector<Element> multipliers) const {
    return multipliers;
  }
  /// A map's offsets after one more row, if there is a better way than the row's linear forms.
  [[nodiscard]] virtual std::optional<std::vector<Element>> advance(
      const Component& /*component*/, const std::vector<Element>& /*offsets*/) const {
    return std::nullopt;
  }

 private:
  [[nodiscard]] virtual Element plus(const Element& a, const Element& b) const = 0;
  [[nodiscard]] virtual Element times(const Element& a, const Element& b) const = 0;
};

}  // namespace scanjit::analysis
