// Evaluating expressions: literals, names, members, subscripts, `?:` and casts.
#include <llvm/Support/SaveAndRestore.h>

#include "analysis/frontend/executor.hpp"
#include "analysis/ir/build.hpp"

namespace scanjit::analysis::frontend {

using clang::Stmt;
using llvm::cast;
using llvm::dyn_cast;

ir::Expr Executor::evaluate(const clang::Expr* expr) {
  expr = unwrap(expr);
  const Visit visit(*this, *expr);
  const clang::QualType type = expr->getType();
  if ((type->isPointerType() || type->isMemberPointerType() || type->isFunctionType()) &&
      visit.is_users() && !frame_->iterating &&
      !llvm::isa<clang::CXXThisExpr>(expr->IgnoreParenImpCasts())) {
    refuse_pointer();
  }
  if (expr->isPRValue() && is_compound(type)) {
    const Address object = allocate_for(*expr);
    initialize(object, expr);
    return object;
  }
  if (const auto* invocation = dyn_cast<clang::CallExpr>(expr)) {
    const Address result = type->isVoidType() ? Address() : allocate_for(*expr);
    call(result, *invocation);
    return result ? memory_.load(result) : ir::Expr();
  }
  if (const auto* conversion = dyn_cast<clang::CastExpr>(expr)) return convert_by(*conversion);

  switch (expr->getStmtClass()) {
    case Stmt::IntegerLiteralClass:
    case Stmt::CharacterLiteralClass:
    case Stmt::CXXBoolLiteralExprClass:
    case Stmt::UnaryExprOrTypeTraitExprClass:
    case Stmt::SizeOfPackExprClass:
    case Stmt::TypeTraitExprClass:
    case Stmt::ConceptSpecializationExprClass:
    case Stmt::RequiresExprClass:
    case Stmt::CXXNoexceptExprClass: {
      clang::Expr::EvalResult result;
      if (!expr->EvaluateAsInt(result, context_)) break;
      return integer(result.Val.getInt(), type);
    }
    case Stmt::FloatingLiteralClass:
      return real(cast<clang::FloatingLiteral>(expr)->getValue(), type);
    case Stmt::StringLiteralClass: {
      const Address text = memory_.allocate(layout_.zeros(type));
      initialize_text(text, *cast<clang::StringLiteral>(expr));
      return text;
    }
    case Stmt::InitListExprClass:
      if (const auto* list = cast<clang::InitListExpr>(expr); list->getNumInits() == 1) {
        return evaluate(list->getInit(0));
      }
      [[fallthrough]];
    case Stmt::ImplicitValueInitExprClass:
    case Stmt::CXXScalarValueInitExprClass:
      return type->isVoidType() ? ir::Expr() : layout_.zeros(type).front();

    case Stmt::DeclRefExprClass: return named(*cast<clang::DeclRefExpr>(expr)->getDecl(), type);
    case Stmt::MemberExprClass: return member(*cast<clang::MemberExpr>(expr));
    case Stmt::ArraySubscriptExprClass: return subscript(*cast<clang::ArraySubscriptExpr>(expr));
    case Stmt::CXXThisExprClass:
      if (!frame_->self) break;
      return frame_->self;
    case Stmt::OpaqueValueExprClass:
      if (const ir::Expr value = frame_->shared.lookup(cast<clang::OpaqueValueExpr>(expr))) {
        return value;
      }
      break;
    case Stmt::ArrayInitIndexExprClass:
      return workspace_.graph().constant(layout_.scalar(type), frame_->element);
    case Stmt::CXXDefaultInitExprClass: {
      const llvm::SaveAndRestore self(frame_->self, frame_->aggregate);
      return evaluate(cast<clang::CXXDefaultInitExpr>(expr)->getExpr());
    }
    case Stmt::MaterializeTemporaryExprClass: {
      const clang::Expr* value = cast<clang::MaterializeTemporaryExpr>(expr)->getSubExpr();
      const Address temporary = allocate_for(*value);
      initialize(temporary, value);
      return temporary;
    }

    case Stmt::UnaryOperatorClass: return unary(*cast<clang::UnaryOperator>(expr));
    case Stmt::BinaryOperatorClass:
    case Stmt::CompoundAssignOperatorClass: return binary(*cast<clang::BinaryOperator>(expr));
    case Stmt::ConditionalOperatorClass: return choose(*cast<clang::ConditionalOperator>(expr));
    default: break;
  }
  refuse_unsupported(*expr);
}

ir::Expr Executor::named(const clang::ValueDecl& decl, clang::QualType type) {
  if (const Address local = frame_->variables.lookup(&decl)) return local;
  if (const auto* global = dyn_cast<clang::VarDecl>(&decl)) return variable(*global);
  if (const auto* binding = dyn_cast<clang::BindingDecl>(&decl)) {
    return evaluate(binding->getBinding());
  }
  if (const auto* enumerator = dyn_cast<clang::EnumConstantDecl>(&decl)) {
    return integer(enumerator->getInitVal(), type);
  }
  if (const auto* argument = dyn_cast<clang::TemplateParamObjectDecl>(&decl)) {
    const Address object = memory_.allocate(layout_.zeros(type));
    if (store_constant(object, type, argument->getValue())) return object;
  }
  refuse_pointer();
}

Address Executor::field(Address object, const clang::FieldDecl& field) {
  const Address address = memory_.shift(object, layout_.offset(field));
  return field.getType()->isReferenceType() ? memory_.load(address) : address;
}

ir::Expr Executor::member(const clang::MemberExpr& expr) {
  const Address object = evaluate(expr.getBase());
  const auto* data = dyn_cast<clang::FieldDecl>(expr.getMemberDecl());
  return data != nullptr ? field(object, *data) : named(*expr.getMemberDecl(), expr.getType());
}

// The array is taken before it decays, since clamping needs its length.
Address Executor::subscript(const clang::ArraySubscriptExpr& expr) {
  const auto* decay = dyn_cast<clang::ImplicitCastExpr>(expr.getBase());
  if (decay == nullptr || decay->getCastKind() != clang::CK_ArrayToPointerDecay) refuse_pointer();
  const clang::QualType type = decay->getSubExpr()->getType();
  const std::size_t stride = layout_.size(expr.getType());
  const std::size_t length = layout_.size(type) / stride;

  const bool index_first = expr.getLHS() != decay;
  ir::Expr index = index_first ? evaluate(expr.getIdx()) : ir::Expr();
  const Address array = evaluate(decay->getSubExpr());
  if (!index_first) index = evaluate(expr.getIdx());
  return memory_.element(array, index, length, stride);
}

ir::Expr Executor::choose(const clang::ConditionalOperator& expr) {
  const ir::Expr condition = evaluate(expr.getCond());
  ir::Expr if_true;
  ir::Expr if_false;
  flow_.branch(
      condition, [&] { if_true = evaluate(expr.getTrueExpr()); },
      [&] { if_false = evaluate(expr.getFalseExpr()); });
  if (if_true && if_false) return select(condition, if_true, if_false);
  return if_true ? if_true : if_false;
}

ir::Expr Executor::convert_by(const clang::CastExpr& expr) {
  const clang::Expr* operand = expr.getSubExpr();
  switch (expr.getCastKind()) {
    case clang::CK_LValueToRValue: return memory_.load(evaluate(operand));
    case clang::CK_ArrayToPointerDecay: return evaluate(operand);
    case clang::CK_ToVoid: evaluate(operand); return {};

    case clang::CK_IntegralToFloating: {
      const ir::Expr whole = evaluate(operand);
      pitfalls_.inspect(expr);
      return convert(whole, layout_.scalar(expr.getType()));
    }
    case clang::CK_IntegralCast:
    case clang::CK_IntegralToBoolean:
    case clang::CK_FloatingCast:
    case clang::CK_FloatingToBoolean:
    case clang::CK_FloatingToIntegral:
      return convert(evaluate(operand), layout_.scalar(expr.getType()));

    case clang::CK_LValueToRValueBitCast: {
      const auto is_number = [](clang::QualType type) {
        return (type->isArithmeticType() || type->isEnumeralType());
      };
      if (!is_number(operand->getType()) || !is_number(expr.getType())) break;
      const ir::Expr bits = memory_.load(evaluate(operand));
      const ir::Type type = layout_.scalar(expr.getType());
      if (bits->type == ir::Type::Bool || type == ir::Type::Bool) return convert(bits, type);
      return bitcast(type, bits);
    }

    case clang::CK_DerivedToBase:
    case clang::CK_UncheckedDerivedToBase: {
      Address object = evaluate(operand);
      clang::QualType type = operand->getType();
      if (type->isPointerType()) type = type->getPointeeType();
      for (const clang::CXXBaseSpecifier* base : expr.path()) {
        object =
            memory_.shift(object, layout_.offset(*type->getAsCXXRecordDecl(), base->getType()));
        type = base->getType();
      }
      return object;
    }
    default: break;
  }
  workspace_.refuse("unsupported",
                    fmt::format("a cast from '{}' to '{}' is not supported; convert numbers with "
                                "static_cast, or reinterpret them with std::bit_cast",
                                layout_.spell(operand->getType()), layout_.spell(expr.getType())));
}

}  // namespace scanjit::analysis::frontend
