// The real numbers as a semiring: one double, or a pair of them.
#pragma once

#include <optional>
#include <string>

#include "analysis/algebra/semiring.hpp"

namespace scanjit::analysis {

class RealNumbers final : public Semiring {
 public:
  RealNumbers(ir::Graph& graph, bool two_words) : graph_(&graph), two_words_(two_words) {}

  /// "in double"
  [[nodiscard]] std::string name() const override;
  [[nodiscard]] Monoid::Fidelity fidelity() const override { return Monoid::Fidelity::Rounded; }
  [[nodiscard]] std::optional<LinearForm> read(ir::Expr node,
                                               const FormReader& forms) const override;

  [[nodiscard]] Element embed(ir::Expr value) const override;
  [[nodiscard]] ir::Expr project(const Element& element, ir::Type type) const override;
  [[nodiscard]] Element zero() const override { return constant(0); }
  [[nodiscard]] Element one() const override { return constant(1); }
  [[nodiscard]] Element settle(const Element& element) const override;

  [[nodiscard]] Element constant(double number) const;
  /// As `embed`, but a structural zero for one that is written in a table, and for products with
  /// that. Where it hides a NaN from the maps, a seam fails.
  [[nodiscard]] Element coefficient(ir::Expr value) const;

  [[nodiscard]] static Element negated(Element a);
  [[nodiscard]] Element difference(const Element& a, const Element& b) const;
  [[nodiscard]] Element reciprocal(const Element& a) const;
  [[nodiscard]] Element root(const Element& a) const;

 private:
  [[nodiscard]] Element plus(const Element& a, const Element& b) const override;
  [[nodiscard]] Element times(const Element& a, const Element& b) const override;

  ir::Graph* graph_;
  bool two_words_;
};

}  // namespace scanjit::analysis
