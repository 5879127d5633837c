// Differentiates some expressions in reverse mode.
#pragma once

#include <unordered_map>
#include <unordered_set>

#include "analysis/ir/operator.hpp"

namespace scanjit::analysis {

/// In the type of `a`. It is zero if either is, even if the other is NaN or infinite.
ir::Expr product_with_zeros(ir::Expr a, ir::Expr b);

/// Its products are those, so a branch that was not taken passes nothing on, not even a NaN.
class Pullback {
 public:
  /// Those that would be zero for any values are left out.
  using Gradients = std::unordered_map<ir::Expr, ir::Expr>;

  /// `varied` are the floating-point variables that `roots` are to be differentiated by.
  Pullback(const Source& source, ir::Tuple roots, const ir::Tuple& varied);

  /// The gradient of each varied variable, from one for each root, which is null for zero. If
  /// `wide`, those are all doubles, and otherwise of their values' types. Throws `Refusal` if a
  /// gradient would have to pass through a number's bits.
  Gradients operator()(const ir::Tuple& seeds, bool wide) const;

 private:
  void pass_on(ir::Expr node, ir::Expr gradient, bool wide, Gradients& gradients) const;

  const Source& source_;
  ir::Tuple roots_;
  ir::Tuple nodes_;
  std::unordered_set<ir::Expr> varies_;  // With a varied variable, or with the bits of one.
};

}  // namespace scanjit::analysis
