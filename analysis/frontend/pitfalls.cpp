// Integer quotients that were meant as fractions, and negative numbers that become unsigned.
#include "analysis/frontend/pitfalls.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "analysis/frontend/spans.hpp"
#include "analysis/ir/build.hpp"
#include "analysis/ir/nearby.hpp"

namespace scanjit::analysis::frontend {
namespace {

constexpr std::string_view kMakeItReal =
    "for a fraction, make one side floating-point, as in '2.0 / (n + 1)'";

bool is_literal(const clang::Expr* expr) {
  expr = expr->IgnoreParenImpCasts();
  if (const auto* sign = llvm::dyn_cast<clang::UnaryOperator>(expr)) expr = sign->getSubExpr();
  return llvm::isa<clang::IntegerLiteral>(expr);
}

// Whether it is between -1 and 1 at any usual size of its variables, as `(n - 1) / n` is. The top
// may have only the bottom's variables, since the sizes of others are unrelated.
bool is_proper_fraction(ir::Expr top, ir::Expr bottom) {
  return std::ranges::all_of(std::array{5, 14, 100}, [&](int size) {
    ir::Tuple variables;
    const auto known = [&](ir::Expr node) {
      const bool has_value = std::ranges::count(variables, node) > 0;
      return has_value ? std::optional(ir::Value::of(size).to(node->type)) : std::nullopt;
    };
    const std::optional<ir::Value> b = ir::evaluate_nearby(bottom, [&](ir::Expr node) {
      if (node->op == ir::Op::Variable) variables.push_back(node);
      return known(node);
    });
    const std::optional<ir::Value> a = ir::evaluate_nearby(top, known);
    return a && b && a->bits != 0 && std::abs(a->as<double>()) < std::abs(b->as<double>());
  });
}

}  // namespace

void Pitfalls::inspect(const clang::BinaryOperator& expr, ir::Expr left, ir::Expr right,
                       const clang::FunctionDecl* function) {
  const bool divides = expr.getOpcode() == clang::BO_Div;
  if (!is_integer(left->type) || !(divides || expr.isRelationalOp())) return;
  const bool is_named = function != nullptr && function->getIdentifier() != nullptr;
  const llvm::StringRef name = is_named ? function->getName() : "";
  // The prelude's other functions mind their signs. `cuda::maximum` is an operator, with no name.
  if (is_named && !is_users(*function) && name != "__expression" && name != "__least") return;
  if (divides) inspect_quotient(expr, left, right);
  inspect_sign(*expr.getLHS(), left, name);
  inspect_sign(*expr.getRHS(), right, name);
}

void Pitfalls::inspect(const clang::CastExpr& to_float) {
  if (!fractions_.contains(to_float.getSubExpr()->IgnoreParens())) return;
  workspace_->warn(
      "integer-division",
      fmt::format("this division of integers drops its remainder before it becomes a float; {}",
                  kMakeItReal));
}

// A constant that is not a literal may be the counter of an unrolled loop, as in `i / 2`.
void Pitfalls::inspect_quotient(const clang::BinaryOperator& expr, ir::Expr top, ir::Expr bottom) {
  const bool is_written = is_literal(expr.getLHS());
  const bool is_constant = top->is_constant() && bottom->is_constant();
  if ((is_written || !is_constant) && is_proper_fraction(top, bottom)) {
    workspace_->warn("integer-division",
                     fmt::format("this division of integers is 0{}; {}",
                                 is_constant ? "" : " for all but the smallest", kMakeItReal));
  } else if (is_constant
                 ? (top % bottom)->value.bits != 0 && (is_written || !is_literal(expr.getRHS()))
                 : is_written) {
    fractions_.insert(&expr);
  }
}

void Pitfalls::inspect_sign(const clang::Expr& operand, ir::Expr value, llvm::StringRef function) {
  const auto* conversion = llvm::dyn_cast<clang::ImplicitCastExpr>(&operand);
  if (conversion == nullptr || is_signed_integer(value->type) ||
      !conversion->getSubExpr()->getType()->isSignedIntegerType()) {
    return;
  }
  const ir::Expr before = cast(ir::integer_type(size_of(value->type), true), value);
  const ir::Expr negative = bounds_->decide(lt(before, constant_like(before, 0)));
  if (negative->is_constant() && !negative->value.get<bool>()) return;

  const auto is_cast_of = [&](ir::Role role) {
    return value->op == ir::Op::Cast && value[0]->is(role);
  };
  // The author of an expression does not see the types of its columns.
  const bool is_unseen = is_cast_of(ir::Role::Column) && function == "__expression";
  if (function == "__least") {
    // A parameter there is a limit, such as a capacity, and should not change the state's type.
    workspace_->has_negative_minimum |= !is_cast_of(ir::Role::Parameter);
  } else if (negative->is_constant() || is_unseen) {
    workspace_->warn("unsigned-wrap",
                     fmt::format("a negative number is converted to {} here, and becomes a huge "
                                 "one; convert the unsigned side first, as in 'int64_t(x)'",
                                 spelling(value->type)));
  }
}

}  // namespace scanjit::analysis::frontend
