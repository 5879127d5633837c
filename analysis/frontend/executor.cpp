// The executor's entry points, and its bookkeeping of places and refusals.
#include "analysis/frontend/executor.hpp"

#include "analysis/frontend/spans.hpp"

namespace scanjit::analysis::frontend {

using clang::Stmt;
using llvm::dyn_cast;

ir::Tuple Executor::create(const clang::Expr& expr) {
  const Address object = allocate_for(expr);
  initialize(object, &expr);
  return memory_.load_all(object, layout_.size(expr.getType()));
}

ir::Tuple Executor::run(const clang::FunctionDecl& function, std::span<ir::Tuple> arguments,
                        const clang::VarDecl* closure) {
  const Address self = closure != nullptr ? variable(*closure) : Address();
  const Memory::ObjectId mark = memory_.mark();
  ir::Tuple addresses;
  for (const ir::Tuple& cells : arguments) addresses.push_back(memory_.allocate(cells));
  const clang::QualType type = function.getReturnType();
  Address result = type->isVoidType() ? Address() : memory_.allocate(layout_.zeros(type));
  invoke(function, self, addresses, result);

  for (std::size_t i = 0; i < arguments.size(); ++i) {
    arguments[i] = memory_.load_all(addresses[i], arguments[i].size());
  }
  if (type->isReferenceType()) result = memory_.load(result);
  ir::Tuple cells;
  if (result) cells = memory_.load_all(result, layout_.size(type.getNonReferenceType()));
  memory_.release(mark);
  return cells;
}

// Inside the prelude, the place stays at the user's call.
Executor::Visit::Visit(Executor& executor, const Stmt& stmt) : executor_(executor) {
  Workspace& workspace = executor.workspace_;
  const auto [entry, is_new] = executor.spans_.try_emplace(&stmt);
  if (is_new) {
    entry->second = span_of(stmt.getSourceRange(), executor.context_.getSourceManager(),
                            executor.context_.getLangOpts());
  }
  is_users_ = entry->second.length != 0;
  outer_ = workspace.move_to(entry->second);
  if (!is_users_) workspace.move_to(outer_);
  workspace.spend(2);
  if (++executor.depth_ > kMaxExecutionDepth) {
    workspace.refuse("too-deep", "this is nested too deeply; split it into several statements");
  }
}

Executor::Visit::~Visit() {
  --executor_.depth_;
  executor_.workspace_.move_to(outer_);
}

const clang::Expr* Executor::unwrap(const clang::Expr* expr) {
  const clang::Expr* inner = nullptr;
  if (const auto* parentheses = dyn_cast<clang::ParenExpr>(expr)) {
    inner = parentheses->getSubExpr();
  } else if (const auto* full = dyn_cast<clang::FullExpr>(expr)) {
    inner = full->getSubExpr();
  } else if (const auto* temporary = dyn_cast<clang::CXXBindTemporaryExpr>(expr)) {
    inner = temporary->getSubExpr();
  } else if (const auto* argument = dyn_cast<clang::CXXDefaultArgExpr>(expr)) {
    inner = argument->getExpr();
  } else if (const auto* parameter = dyn_cast<clang::SubstNonTypeTemplateParmExpr>(expr)) {
    inner = parameter->getReplacement();
  } else if (const auto* comparison = dyn_cast<clang::CXXRewrittenBinaryOperator>(expr)) {
    inner = comparison->getSemanticForm();
  } else if (const auto* list = dyn_cast<clang::InitListExpr>(expr)) {
    if (list->isTransparent()) inner = list->getInit(0);
  } else if (const auto* cast = dyn_cast<clang::CastExpr>(expr)) {
    const clang::CastKind kind = cast->getCastKind();
    if (kind == clang::CK_NoOp || kind == clang::CK_ConstructorConversion ||
        kind == clang::CK_UserDefinedConversion) {
      inner = cast->getSubExpr();
    }
  }
  return inner != nullptr ? unwrap(inner) : expr;
}

void Executor::refuse_pointer() const {
  workspace_.refuse("pointer",
                    "pointers are not supported; use a reference, an index into a fixed array, or "
                    "a lambda in place of a function pointer");
}

void Executor::refuse_unsupported(const Stmt& stmt) const {
  if (llvm::isa<clang::AsmStmt>(stmt)) {
    workspace_.refuse("asm", "'asm' is not supported; write the computation in C++");
  }
  if (llvm::isa<clang::GotoStmt, clang::IndirectGotoStmt>(stmt)) {
    workspace_.refuse("unsupported", "'goto' is not supported; use break, continue or return");
  }
  if (llvm::isa<clang::SwitchCase>(stmt)) {
    workspace_.refuse("unsupported",
                      "this label is inside another statement; move it directly "
                      "under its 'switch'");
  }
  if (llvm::isa<clang::CXXNewExpr, clang::CXXDeleteExpr>(stmt)) refuse_pointer();
  workspace_.refuse("unsupported",
                    fmt::format("this construct ({}) is not part of the operator language; write "
                                "it with plain values, structs and fixed arrays",
                                stmt.getStmtClassName()));
}

}  // namespace scanjit::analysis::frontend
