// The elements of a state array, after some stores, as one expression of their position.
#pragma once

#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "analysis/ir/graph.hpp"

namespace scanjit::analysis {

/// Lowering turns `a[k] = x` into `k == 0 ? x : a_0`, `k == 1 ? x : a_1` and so on. What they have
/// in common is the **formula** `k == position ? x : a[position]`.
class Elementwise {
 public:
  /// `elements` are the array's State variables.
  explicit Elementwise(const ir::Tuple& elements);

  /// The formula that gives each of `values` at its position, or null if there is none.
  ir::Expr formula_of(const ir::Tuple& values);

  /// The old element, as it stands in a formula.
  [[nodiscard]] ir::Expr element() const { return element_; }
  /// Whether a node of a formula depends on the position. The others are nodes of `values`.
  [[nodiscard]] bool varies(ir::Expr node) const { return varying_.contains(node); }
  /// For a formula's test of the position, the index that it is compared with. Otherwise null.
  [[nodiscard]] ir::Expr index_tested_by(ir::Expr node) const;

  /// `formula` at `index`, which is clamped. It reads the array only through `Index`. `leaf` gives
  /// what stands for a node that does not vary.
  ir::Expr at(ir::Expr formula, ir::Expr index,
              const std::function<ir::Expr(ir::Expr)>& leaf) const;

 private:
  ir::Expr formula_of(const ir::Tuple& values, int depth);
  ir::Expr test_of(const ir::Tuple& tests);
  ir::Expr operation_of(const ir::Tuple& values, int depth);

  ir::Expr array_;
  ir::Expr position_;
  ir::Expr element_;
  std::unordered_map<ir::Expr, ir::Expr> formulas_;  // By the Array of the values.
  std::unordered_map<ir::Expr, ir::Expr> indices_;   // By the test.
  std::unordered_set<ir::Expr> varying_;
};

}  // namespace scanjit::analysis
