// The built-in operators. Clang has already made every promotion an explicit cast.
#include "analysis/frontend/executor.hpp"
#include "analysis/ir/build.hpp"

namespace scanjit::analysis::frontend {
namespace {

// The Bool that `value` was promoted from, or null.
ir::Expr demoted(ir::Expr value) {
  return value->op == ir::Op::Cast && value[0]->type == ir::Type::Bool ? value[0] : ir::Expr();
}

// `a & b` on two bools stays logic, though C++ computes it in `int`.
ir::Expr bitwise(ir::Op op, ir::Expr a, ir::Expr b) {
  if (demoted(a) && demoted(b)) return cast(a->type, call(op, demoted(a), demoted(b)));
  return call(op, a, b);
}

// Null for an operator that is not arithmetic.
ir::Expr compute(clang::BinaryOperatorKind kind, ir::Expr a, ir::Expr b) {
  b = convert(b, a->type);  // Only a shift's count can differ.
  switch (kind) {
    case clang::BO_Add: return a + b;
    case clang::BO_Sub: return a - b;
    case clang::BO_Mul: return a * b;
    case clang::BO_Div: return a / b;
    case clang::BO_Rem: return a % b;
    case clang::BO_Shl: return a << b;
    case clang::BO_Shr: return a >> b;
    case clang::BO_And: return bitwise(ir::Op::And, a, b);
    case clang::BO_Or: return bitwise(ir::Op::Or, a, b);
    case clang::BO_Xor: return bitwise(ir::Op::Xor, a, b);
    case clang::BO_EQ: return eq(a, b);
    case clang::BO_NE: return ~eq(a, b);
    case clang::BO_LT: return lt(a, b);
    case clang::BO_LE: return le(a, b);
    case clang::BO_GT: return lt(b, a);
    case clang::BO_GE: return le(b, a);
    default: return {};
  }
}

}  // namespace

ir::Expr convert(ir::Expr value, ir::Type type) {
  if (type != ir::Type::Bool || value->type == type || demoted(value)) return cast(type, value);
  return ~eq(value, constant_like(value, 0));
}

ir::Expr Executor::unary(const clang::UnaryOperator& expr) {
  const ir::Expr operand = evaluate(expr.getSubExpr());
  switch (expr.getOpcode()) {
    case clang::UO_Plus:
    case clang::UO_Deref: return operand;
    case clang::UO_Minus: return -operand;
    case clang::UO_Not:
    case clang::UO_LNot: return ~operand;
    default: break;
  }
  if (!expr.isIncrementDecrementOp()) refuse_unsupported(expr);

  const ir::Expr before = memory_.load(operand);
  if (expr.getType()->isPointerType()) {
    if (expr.isDecrementOp()) refuse_pointer();
    memory_.store(operand, memory_.shift(before, layout_.size(expr.getType()->getPointeeType())));
  } else {
    const ir::Expr one = constant_like(before, 1);
    memory_.store(operand, expr.isIncrementOp() ? before + one : before - one);
  }
  return expr.isPrefix() ? operand : before;
}

ir::Expr Executor::binary(const clang::BinaryOperator& expr) {
  if (expr.isAssignmentOp()) return assign(expr);
  const ir::Expr left = evaluate(expr.getLHS());
  if (expr.isCommaOp()) return evaluate(expr.getRHS());
  if (expr.isLogicalOp()) {
    const bool is_and = expr.getOpcode() == clang::BO_LAnd;
    ir::Expr right = left;
    flow_.branch(is_and ? left : ~left, [&] { right = evaluate(expr.getRHS()); }, [] {});
    return is_and ? left & right : left | right;
  }
  const ir::Expr right = evaluate(expr.getRHS());
  if (expr.getLHS()->getType()->isPointerType()) return iterator_arithmetic(expr, left, right);
  const ir::Expr result = compute(expr.getOpcode(), left, right);
  if (!result) refuse_unsupported(expr);
  pitfalls_.inspect(expr, left, right, frame_->function);
  return result;
}

// C++17 evaluates the right side first.
ir::Expr Executor::assign(const clang::BinaryOperator& expr) {
  ir::Expr value = evaluate(expr.getRHS());
  const Address target = evaluate(expr.getLHS());
  if (const auto* compound = llvm::dyn_cast<clang::CompoundAssignOperator>(&expr)) {
    const ir::Expr before = memory_.load(target);
    const ir::Expr promoted = convert(before, layout_.scalar(compound->getComputationLHSType()));
    const auto kind = clang::BinaryOperator::getOpForCompoundAssignment(expr.getOpcode());
    value = convert(compute(kind, promoted, value), before->type);
  }
  memory_.store(target, value);
  return target;
}

// As much as a range-based `for` needs: `begin + length` and `position != end`.
ir::Expr Executor::iterator_arithmetic(const clang::BinaryOperator& expr, Address left,
                                       ir::Expr right) {
  if (expr.getOpcode() == clang::BO_NE && frame_->iterating) return ~memory_.same(left, right);
  if (expr.getOpcode() != clang::BO_Add || !right->is_constant()) refuse_pointer();
  const std::size_t stride = layout_.size(expr.getType()->getPointeeType());
  return memory_.shift(left, right->value.as<std::uint64_t>() * stride);
}

}  // namespace scanjit::analysis::frontend
