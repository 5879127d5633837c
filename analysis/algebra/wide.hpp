// The numbers in which maps with minima and maxima work: a double for a state of up to 32 bits, and
// a pair of them for 64. They have true infinities, and hold sums of integers exactly over any map.
#pragma once

#include <cstddef>
#include <string>

#include "analysis/algebra/semiring.hpp"

namespace scanjit::analysis {

class Wide {
 public:
  /// With `exact`, no floating-point state is ever rounded by a map.
  Wide(const Component& component, bool exact);

  /// In a single double, whatever the state.
  [[nodiscard]] Wide narrowed() const;

  [[nodiscard]] std::size_t words() const { return two_words_ ? 2 : 1; }
  [[nodiscard]] bool for_floats() const { return floats_; }
  /// For `explain`: "in double".
  [[nodiscard]] std::string name() const;
  /// Integers are Checked because the loop may wrap, and exact floats because of NaN and ties.
  [[nodiscard]] Monoid::Fidelity fidelity() const;

  [[nodiscard]] Element constant(double number) const;
  [[nodiscard]] Element infinity(bool positive) const;
  [[nodiscard]] Element embed(ir::Expr value) const;
  [[nodiscard]] ir::Expr project(const Element& a, ir::Type type) const;
  [[nodiscard]] Element normalised(const Element& a) const;
  [[nodiscard]] Element flushed(const Element& a) const;

  [[nodiscard]] Element sum(const Element& a, const Element& b) const;
  [[nodiscard]] static Element negated(Element a);
  [[nodiscard]] Element product(const Element& a, const Element& b) const;
  [[nodiscard]] Element quotient(const Element& a, ir::Expr divisor) const;
  [[nodiscard]] ir::Expr less(const Element& a, const Element& b) const;
  /// NaN if either is. So a map that meets a NaN predicts one, and where the step drops it instead,
  /// the seam fails whatever its tolerance.
  [[nodiscard]] Element extreme(bool larger, const Element& a, const Element& b) const;

 private:
  ir::Graph* graph_;
  bool floats_;
  bool rounds_;
  bool two_words_;
};

}  // namespace scanjit::analysis
