// Looking names up at the operator's top level.
#include "analysis/frontend/functions.hpp"

#include <algorithm>

#include "analysis/frontend/spans.hpp"

namespace scanjit::analysis::frontend {
namespace {

const clang::CXXRecordDecl* class_of(const clang::NamedDecl* decl) {
  const auto* variable = llvm::dyn_cast<clang::VarDecl>(decl);
  return variable ? variable->getType().getNonReferenceType()->getAsCXXRecordDecl() : nullptr;
}

bool is_callable(const clang::NamedDecl* decl) {
  const clang::CXXRecordDecl* record = class_of(decl);
  const auto call = decl->getASTContext().DeclarationNames.getCXXOperatorName(clang::OO_Call);
  return decl->getAsFunction() != nullptr ||
         (record != nullptr && record->hasDefinition() && !record->lookup(call).empty());
}

}  // namespace

bool Functions::has(std::string_view name) {
  return std::ranges::any_of(parsed_->find(name), is_callable);
}

const clang::FunctionDecl* Functions::find(std::string_view name) {
  const clang::FunctionDecl* found = nullptr;
  for (const clang::NamedDecl* decl : parsed_->find(name)) {
    if (!is_callable(decl)) continue;
    const clang::CXXRecordDecl* record = class_of(decl);
    const bool is_lambda = record != nullptr && record->isLambda();
    const clang::FunctionDecl* function =
        is_lambda ? record->getLambdaCallOperator() : llvm::dyn_cast<clang::FunctionDecl>(decl);
    const auto refuse = [&](const char* code, std::string_view problem) {
      workspace_->move_to(is_users(*decl) || !is_lambda ? span_of(*decl) : span_of(*record));
      workspace_->refuse(code,
                         fmt::format("'{}' {}", llvm::StringRef(name).ltrim('_').str(), problem));
    };
    if (function == nullptr || function->isTemplated() || found != nullptr) {
      refuse("signature",
             "must be one plain function or lambda; spell out its types, and give any helper "
             "another name");
    } else if (!function->hasBody(found)) {
      refuse("undefined-function", "has no body; define it");
    }
    if (is_lambda) closures_[found] = llvm::cast<clang::VarDecl>(decl);
  }
  return found;
}

const clang::VarDecl* Functions::find_flag(std::string_view name) {
  for (const clang::NamedDecl* decl : parsed_->find(name)) {
    const auto* flag = llvm::dyn_cast<clang::VarDecl>(decl);
    if (flag != nullptr && flag->getType()->isBooleanType() && flag->getType().isConstQualified() &&
        flag->getAnyInitializer() != nullptr) {
      return flag;
    }
  }
  return nullptr;
}

}  // namespace scanjit::analysis::frontend
