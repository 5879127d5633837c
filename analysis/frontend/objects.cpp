// Creating structs, arrays and closures in place, as C++17 does.
#include <llvm/Support/SaveAndRestore.h>

#include "analysis/frontend/executor.hpp"

namespace scanjit::analysis::frontend {

using llvm::dyn_cast;

Address Executor::allocate_for(const clang::Expr& expr) {
  return memory_.allocate(layout_.zeros(expr.isGLValue() ? context_.VoidPtrTy : expr.getType()));
}

void Executor::initialize(Address target, const clang::Expr* expr) {
  expr = unwrap(expr);
  if (expr->isGLValue() || !is_compound(expr->getType())) {
    memory_.store(target, evaluate(expr));
    return;
  }
  const Visit visit(*this, *expr);
  const auto* sequence = dyn_cast<clang::BinaryOperator>(expr);
  if (const auto* list = dyn_cast<clang::InitListExpr>(expr)) {
    if (list->isStringLiteralInit()) return initialize(target, list->getInit(0));
    initialize_list(target, list->getType(), list->inits(), list->getArrayFiller());
  } else if (const auto* parentheses = dyn_cast<clang::CXXParenListInitExpr>(expr)) {
    initialize_list(target, expr->getType(), parentheses->getInitExprs(),
                    parentheses->getArrayFiller());
  } else if (const auto* construction = dyn_cast<clang::CXXConstructExpr>(expr)) {
    construct(target, *construction);
  } else if (const auto* invocation = dyn_cast<clang::CallExpr>(expr)) {
    call(target, *invocation);
  } else if (const auto* choice = dyn_cast<clang::ConditionalOperator>(expr)) {
    flow_.branch(
        evaluate(choice->getCond()), [&] { initialize(target, choice->getTrueExpr()); },
        [&] { initialize(target, choice->getFalseExpr()); });
  } else if (sequence != nullptr && sequence->isCommaOp()) {
    evaluate(sequence->getLHS());
    initialize(target, sequence->getRHS());
  } else if (const auto* fallback = dyn_cast<clang::CXXDefaultInitExpr>(expr)) {
    const llvm::SaveAndRestore self(frame_->self, frame_->aggregate);
    initialize(target, fallback->getExpr());
  } else if (const auto* lambda = dyn_cast<clang::LambdaExpr>(expr)) {
    capture(target, *lambda);
  } else if (const auto* loop = dyn_cast<clang::ArrayInitLoopExpr>(expr)) {
    copy_array(target, *loop);
  } else if (const auto* text = dyn_cast<clang::StringLiteral>(expr)) {
    initialize_text(target, *text);
  } else if (const auto* literal = dyn_cast<clang::CompoundLiteralExpr>(expr)) {
    initialize(target, literal->getInitializer());
  } else if (const auto* braces = dyn_cast<clang::CXXStdInitializerListExpr>(expr)) {
    const Address begin = evaluate(braces->getSubExpr());
    const Address end = memory_.shift(begin, layout_.size(braces->getSubExpr()->getType()));
    memory_.store_all(target, ir::Tuple{begin, end});
  } else if (!llvm::isa<clang::ImplicitValueInitExpr, clang::CXXScalarValueInitExpr>(expr)) {
    refuse_unsupported(*expr);
  }
}

void Executor::initialize_list(Address target, clang::QualType type,
                               llvm::ArrayRef<clang::Expr*> parts, const clang::Expr* filler) {
  const std::size_t size = layout_.size(type);
  if (const auto* array = context_.getAsConstantArrayType(type)) {
    const std::size_t stride = layout_.size(array->getElementType());
    const bool zero_filled = filler == nullptr || llvm::isa<clang::ImplicitValueInitExpr>(filler);
    for (std::size_t i = 0; i < (zero_filled ? parts.size() : size / stride); ++i) {
      initialize(memory_.shift(target, i * stride), i < parts.size() ? parts[i] : filler);
    }
    return;
  }
  const llvm::SaveAndRestore aggregate(frame_->aggregate, target);
  const clang::CXXRecordDecl& record = *type->getAsCXXRecordDecl();
  const auto initialize_next = [&](std::size_t offset) {
    if (parts.empty()) return;
    initialize(memory_.shift(target, offset), parts.front());
    parts = parts.drop_front();
  };
  for (const auto& base : record.bases()) initialize_next(layout_.offset(record, base.getType()));
  for (const clang::FieldDecl* field : record.fields()) initialize_next(layout_.offset(*field));
}

void Executor::initialize_text(Address target, const clang::StringLiteral& text) {
  const ir::Tuple& cells = layout_.zeros(text.getType());
  for (std::size_t i = 0; i < std::min<std::size_t>(text.getLength(), cells.size()); ++i) {
    memory_.store(target, workspace_.graph().constant(cells[i]->type, text.getCodeUnit(i)), i);
  }
}

void Executor::copy_array(Address target, const clang::ArrayInitLoopExpr& loop) {
  const Address source = evaluate(loop.getCommonExpr()->getSourceExpr());
  frame_->shared[loop.getCommonExpr()] = source;
  const std::size_t stride = layout_.size(loop.getSubExpr()->getType());
  for (std::size_t i = 0; i < loop.getArraySize().getZExtValue(); ++i) {
    const llvm::SaveAndRestore element(frame_->element, i);
    initialize(memory_.shift(target, i * stride), loop.getSubExpr());
  }
}

void Executor::capture(Address target, const clang::LambdaExpr& lambda) {
  const auto* value = lambda.capture_init_begin();
  for (const clang::FieldDecl* field : lambda.getLambdaClass()->fields()) {
    if (*value == nullptr) refuse_unsupported(lambda);
    initialize(memory_.shift(target, layout_.offset(*field)), *value++);
  }
}

}  // namespace scanjit::analysis::frontend
