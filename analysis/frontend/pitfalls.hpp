// Warnings on integer arithmetic that C++ defines, but seldom as its author meant.
#pragma once

#include <unordered_set>

#include "analysis/frontend/bounds.hpp"
#include "analysis/frontend/clang.hpp"
#include "analysis/frontend/workspace.hpp"

namespace scanjit::analysis::frontend {

/// The executor shows it each operation, since folding hides constants and conversions from the IR.
class Pitfalls {
 public:
  Pitfalls(Workspace& workspace, Bounds& bounds) : workspace_(&workspace), bounds_(&bounds) {}

  /// `left` and `right` are the converted operands. `function` is null in a global's initialiser.
  void inspect(const clang::BinaryOperator& expr, ir::Expr left, ir::Expr right,
               const clang::FunctionDecl* function);
  /// An integer that becomes a float, once it has been evaluated.
  void inspect(const clang::CastExpr& to_float);

 private:
  void inspect_quotient(const clang::BinaryOperator& expr, ir::Expr top, ir::Expr bottom);
  void inspect_sign(const clang::Expr& operand, ir::Expr value, llvm::StringRef function);

  Workspace* workspace_;
  Bounds* bounds_;
  std::unordered_set<const clang::Expr*> fractions_;  ///< Quotients that drop a remainder.
};

}  // namespace scanjit::analysis::frontend
