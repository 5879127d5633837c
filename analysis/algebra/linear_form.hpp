// Reads a step as `A s + b` over a semiring. The entries are coefficients, selects included.
#pragma once

#include <optional>
#include <unordered_map>
#include <utility>
#include <variant>
#include <vector>

#include "analysis/algebra/matrix.hpp"

namespace scanjit::analysis {

/// The step as a matrix. Declines a step that is not linear, or too large for a map to pay off.
std::variant<Matrix, Decline> linearise(const Component& component, const Semiring& semiring);
/// The same, reading only `nodes`: all that the semiring looks at, operands first.
std::variant<Matrix, Decline> linearise(const Component& component, const Semiring& semiring,
                                        const ir::Tuple& nodes);

/// The forms read so far, and the ways in which `Semiring::read` combines them.
class FormReader {
 public:
  FormReader(const Component& component, const Semiring& semiring)
      : component_(&component), semiring_(&semiring) {}

  /// Reads a dependent node whose operands have been read. False if it is not linear.
  bool read(ir::Expr node);

  /// Gives a variable another form than its own, before anything is read.
  void assume(ir::Expr variable, LinearForm form) { forms_[variable] = std::move(form); }

  [[nodiscard]] bool is_dependent(ir::Expr node) const { return component_->is_dependent(node); }

  /// The form of a coefficient, or of a node that has been read.
  [[nodiscard]] LinearForm of(ir::Expr node) const;
  [[nodiscard]] LinearForm sum(LinearForm a, const LinearForm& b) const;
  [[nodiscard]] LinearForm scaled(LinearForm form, const Element& factor) const;
  /// `a` times `b`, unless both are dependent.
  [[nodiscard]] std::optional<LinearForm> product(ir::Expr a, ir::Expr b) const;
  /// A Neg, Add, Sub or Mul, for a semiring that is a ring under those. Nothing for the others.
  [[nodiscard]] std::optional<LinearForm> arithmetic(ir::Expr node) const;

 private:
  const Component* component_;
  const Semiring* semiring_;
  std::unordered_map<ir::Expr, LinearForm> forms_;
};

/// `a + b` and `a * b`, with a minus sign where a person would write one.
ir::Expr signed_sum(ir::Expr a, ir::Expr b);
ir::Expr signed_product(ir::Expr a, ir::Expr b);
/// `a + b`, in one operation with a product that either is.
ir::Expr fused_sum(ir::Expr a, ir::Expr b);

}  // namespace scanjit::analysis
