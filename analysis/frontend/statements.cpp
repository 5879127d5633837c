// Executing statements. A branch runs both ways, and a loop runs until no path is left in it.
#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/Support/SaveAndRestore.h>

#include <algorithm>
#include <vector>

#include "analysis/frontend/executor.hpp"
#include "analysis/ir/build.hpp"

namespace scanjit::analysis::frontend {

using clang::Stmt;
using llvm::dyn_cast;

/// Any of the four loops. Parts that it lacks are null.
struct Executor::Loop {
  const Stmt* declaration = nullptr;  ///< Of the condition's variable.
  const clang::Expr* condition = nullptr;
  const Stmt* element = nullptr;  ///< The variable of a range-based `for`.
  const Stmt* body = nullptr;
  const Stmt* increment = nullptr;
  bool tests_first = true;
};

void Executor::jump(Jump kind) { flow_.jump(kind, workspace_.graph().constant(ir::Type::Bool, 1)); }

void Executor::execute(const Stmt* stmt) {
  if (stmt == nullptr || !flow_.live()) return;
  const Visit visit(*this, *stmt);
  if (const auto* declarations = dyn_cast<clang::DeclStmt>(stmt)) {
    for (const clang::Decl* decl : declarations->decls()) declare(*decl);
    return;
  }
  if (const auto* attributed = dyn_cast<clang::AttributedStmt>(stmt)) {
    return execute(attributed->getSubStmt());
  }
  if (const auto* labelled = dyn_cast<clang::LabelStmt>(stmt)) {
    return execute(labelled->getSubStmt());
  }

  const Memory::ObjectId locals = memory_.mark();
  if (const auto* expr = dyn_cast<clang::Expr>(stmt)) {
    evaluate(expr);
  } else if (const auto* block = dyn_cast<clang::CompoundStmt>(stmt)) {
    for (const Stmt* each : block->body()) execute(each);
  } else if (const auto* choice = dyn_cast<clang::IfStmt>(stmt)) {
    execute_if(*choice);
  } else if (const auto* cases = dyn_cast<clang::SwitchStmt>(stmt)) {
    execute_switch(*cases);
  } else if (const auto* counted = dyn_cast<clang::ForStmt>(stmt)) {
    execute(counted->getInit());
    execute_loop({.declaration = counted->getConditionVariableDeclStmt(),
                  .condition = counted->getCond(),
                  .body = counted->getBody(),
                  .increment = counted->getInc()});
  } else if (const auto* range = dyn_cast<clang::CXXForRangeStmt>(stmt)) {
    execute(range->getInit());
    execute(range->getRangeStmt());
    const llvm::SaveAndRestore iterating(frame_->iterating, true);
    execute(range->getBeginStmt());
    execute(range->getEndStmt());
    execute_loop({.condition = range->getCond(),
                  .element = range->getLoopVarStmt(),
                  .body = range->getBody(),
                  .increment = range->getInc()});
  } else if (const auto* loop = dyn_cast<clang::WhileStmt>(stmt)) {
    execute_loop({.declaration = loop->getConditionVariableDeclStmt(),
                  .condition = loop->getCond(),
                  .body = loop->getBody()});
  } else if (const auto* repeat = dyn_cast<clang::DoStmt>(stmt)) {
    execute_loop({.condition = repeat->getCond(), .body = repeat->getBody(), .tests_first = false});
  } else if (const auto* exit = dyn_cast<clang::ReturnStmt>(stmt)) {
    if (const clang::Expr* value = exit->getRetValue(); value != nullptr && frame_->result) {
      initialize(frame_->result, value);
    } else {
      execute(value);
    }
    jump(Jump::Return);
  } else if (llvm::isa<clang::BreakStmt>(stmt)) {
    jump(Jump::Break);
  } else if (llvm::isa<clang::ContinueStmt>(stmt)) {
    jump(Jump::Continue);
  } else if (!llvm::isa<clang::NullStmt>(stmt)) {
    refuse_unsupported(*stmt);
  }
  memory_.release(locals);
}

void Executor::execute_if(const clang::IfStmt& stmt) {
  if (stmt.isConsteval()) refuse_unsupported(stmt);
  execute(stmt.getInit());
  execute(stmt.getConditionVariableDeclStmt());
  flow_.branch(
      bounds_.decide(evaluate(stmt.getCond())), [&] { execute(stmt.getThen()); },
      [&] { execute(stmt.getElse()); });
}

// A chain of `if` and `else`, each of whose arms runs from its labels to its `break`.
void Executor::execute_switch(const clang::SwitchStmt& stmt) {
  execute(stmt.getInit());
  execute(stmt.getConditionVariableDeclStmt());
  const ir::Expr value = evaluate(stmt.getCond());
  std::vector<const Stmt*> body{stmt.getBody()};
  if (const auto* block = dyn_cast<clang::CompoundStmt>(stmt.getBody())) {
    body.assign(block->body_begin(), block->body_end());
  }

  const auto label_value = [&](const clang::Expr* label) {
    return convert(integer(label->EvaluateKnownConstInt(context_), label->getType()), value->type);
  };
  std::vector<std::pair<ir::Expr, std::size_t>> arms;
  std::size_t otherwise = body.size();
  llvm::SmallPtrSet<const Stmt*, 16> labels;
  for (std::size_t i = 0; i < body.size(); ++i) {
    ir::Expr matches = workspace_.graph().constant(ir::Type::Bool, 0);
    while (true) {
      const auto* attributed = dyn_cast<clang::AttributedStmt>(body[i]);
      const auto* label =
          dyn_cast<clang::SwitchCase>(attributed ? attributed->getSubStmt() : body[i]);
      if (label == nullptr) break;
      const Visit visit(*this, *label);
      labels.insert(label);
      body[i] = label->getSubStmt();
      const auto* when = dyn_cast<clang::CaseStmt>(label);
      if (when == nullptr) {
        otherwise = i;
      } else if (when->caseStmtIsGNURange()) {
        matches = matches |
                  (le(label_value(when->getLHS()), value) & le(value, label_value(when->getRHS())));
      } else {
        matches = matches | eq(value, label_value(when->getLHS()));
      }
    }
    const bool never = matches->is_constant() && !matches->value.get<bool>();
    if (!never && otherwise != i) arms.emplace_back(matches, i);
  }
  for (const auto* label = stmt.getSwitchCaseList(); label; label = label->getNextSwitchCase()) {
    if (!labels.contains(label)) execute(label);  // Refuses it.
  }

  const std::function<void(std::size_t)> try_arm = [&](std::size_t arm) {
    if (arm == arms.size()) return execute_cases(body, otherwise);
    const Visit visit(*this, stmt);
    flow_.branch(
        arms[arm].first, [&] { execute_cases(body, arms[arm].second); }, [&] { try_arm(arm + 1); });
  };
  try_arm(0);
}

void Executor::execute_cases(llvm::ArrayRef<const Stmt*> body, std::size_t start) {
  const std::size_t breaks = flow_.mark();
  workspace_.spend(start / 8);
  // C++ lets a jump pass only declarations that initialise nothing.
  for (const Stmt* skipped : body.take_front(start < body.size() ? start : 0)) {
    if (llvm::isa<clang::DeclStmt>(skipped)) execute(skipped);
  }
  for (std::size_t i = start; i < body.size() && flow_.live(); ++i) execute(body[i]);
  flow_.land(Jump::Break, breaks);
}

void Executor::execute_loop(const Loop& loop) {
  const std::size_t breaks = flow_.mark();
  const bool endless =
      loop.condition == nullptr || llvm::isa<clang::CXXBoolLiteralExpr, clang::IntegerLiteral>(
                                       loop.condition->IgnoreParenImpCasts());
  bool counted = !endless;  // Whether constants decided the latest test.
  std::size_t trips = 0;
  try {
    for (; flow_.live(); ++trips) {
      if (!counted && trips > kMaxOperations / 2) throw Exhausted();
      const Memory::ObjectId locals = memory_.mark();
      execute(loop.declaration);
      if (loop.condition != nullptr && (loop.tests_first || trips > 0)) {
        const ir::Expr goes_on = bounds_.decide(evaluate(loop.condition));
        counted = !endless && goes_on->is_constant();
        flow_.jump(Jump::Break, ~goes_on);
      }
      execute(loop.element);
      const std::size_t continues = flow_.mark();
      {
        const llvm::SaveAndRestore iterating(frame_->iterating, false);
        execute(loop.body);
      }
      flow_.land(Jump::Continue, continues);
      execute(loop.increment);
      memory_.release(locals);
    }
  } catch (const Exhausted&) {
    if (counted || trips < kMaxNesting) throw;
    workspace_.refuse("unbounded-loop",
                      "this loop has no constant bound; count its trips, as in "
                      "'for (int i = 0; i < 32 && condition; ++i)'");
  }
  flow_.land(Jump::Break, breaks);
}

}  // namespace scanjit::analysis::frontend
