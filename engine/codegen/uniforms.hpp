// Values that are the same on every row. The host computes them once for a run.
#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "analysis/plan.hpp"

namespace scanjit::engine {

/// A kernel's uniforms are the operator's parameters, then what was hoisted out of its functions.
class Uniforms {
 public:
  explicit Uniforms(const analysis::Operator& op);

  /// `roots` with each largest expression of parameters alone replaced by a new parameter.
  ir::Tuple hoist(std::span<const ir::Expr> roots);

  /// Uniform `i` as an expression of the operator's own parameters.
  [[nodiscard]] const ir::Tuple& values() const { return values_; }

 private:
  ir::Tuple values_;
  std::unordered_map<ir::Expr, ir::Expr> hoisted_;
};

/// Each field of the map for any `rows` rows, or null if it depends on what the rows hold.
ir::Tuple uniform_fields(const analysis::Monoid& monoid, int rows);

}  // namespace scanjit::engine
