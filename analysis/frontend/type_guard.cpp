// Callbacks that see each instantiation and each class before Clang builds on it.
#include "analysis/frontend/type_guard.hpp"

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/ASTMutationListener.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Sema/Sema.h>
#include <clang/Sema/TemplateInstCallback.h>

#include <memory>
#include <string>
#include <utility>

#include "analysis/frontend/deadline.hpp"
#include "analysis/frontend/spans.hpp"

namespace scanjit::analysis::frontend {
namespace {

using clang::Sema;

// After a fatal error Clang instantiates nothing more. The place is where the user's code began
// the instantiation in progress, if there is one.
void stop(clang::CompilerInstance& compiler, Reporter& reporter, clang::SourceLocation place,
          std::string message) {
  if (reporter.has_given_up()) return;
  const auto& instantiations = compiler.getSema().CodeSynthesisContexts;
  if (!instantiations.empty()) place = instantiations.front().PointOfInstantiation;
  reporter.give_up("too-large", std::move(message),
                   span_of(place, compiler.getSourceManager(), compiler.getLangOpts()));
  compiler.getDiagnostics().Report(clang::diag::fatal_too_many_errors);
}

class InstantiationCounter : public clang::TemplateInstantiationCallback {
 public:
  InstantiationCounter(clang::CompilerInstance& compiler, Reporter& reporter)
      : compiler_(&compiler), reporter_(&reporter) {}

  void initialize(const Sema&) override {}
  void finalize(const Sema&) override {}
  void atTemplateEnd(const Sema&, const Sema::CodeSynthesisContext&) override {}
  void atTemplateBegin(const Sema&, const Sema::CodeSynthesisContext& context) override {
    if (context.Kind == Sema::CodeSynthesisContext::TemplateInstantiation &&
        ++count_ > kMaxInstantiations) {
      stop(*compiler_, *reporter_, context.PointOfInstantiation,
           fmt::format("this instantiates more than {} templates; use loops or constexpr functions",
                       kMaxInstantiations));
    } else if (deadline_.has_passed()) {
      stop(*compiler_, *reporter_, context.PointOfInstantiation, Deadline::kAdvice);
    }
  }

 private:
  clang::CompilerInstance* compiler_;
  Reporter* reporter_;
  Deadline deadline_;
  std::size_t count_ = 0;
};

// Forty lines can double a type forty times. Clang would then visit every member to initialise an
// object, or every template argument to name the type in a message.
class TypeWatcher : public clang::ASTConsumer, public clang::ASTMutationListener {
 public:
  TypeWatcher(clang::CompilerInstance& compiler, Reporter& reporter)
      : compiler_(&compiler), reporter_(&reporter) {}

  clang::ASTMutationListener* GetASTMutationListener() override { return this; }

  void HandleTagDeclDefinition(clang::TagDecl* tag) override {
    if (!llvm::isa<clang::RecordDecl>(tag) || tag->isInvalidDecl() || tag->isDependentType() ||
        !tag->isCompleteDefinition() || compiler_->getDiagnostics().hasErrorOccurred()) {
      return;
    }
    const clang::CharUnits bytes = tag->getASTContext().getTypeSizeInChars(tag->getTypeForDecl());
    if (std::cmp_less_equal(bytes.getQuantity(), kMaxObjectScalars * sizeof(double))) return;
    stop(*compiler_, *reporter_, tag->getLocation(),
         fmt::format("an object may hold at most {} scalars; use a smaller array",
                     kMaxObjectScalars));
  }

  using ASTMutationListener::AddedCXXTemplateSpecialization;
  void AddedCXXTemplateSpecialization(const clang::ClassTemplateDecl*,
                                      const clang::ClassTemplateSpecializationDecl* type) override {
    const std::size_t count = count_arguments(type->getTemplateArgs().asArray());
    arguments_[type] = count;
    if (count <= kMaxTemplateArguments) return;
    stop(*compiler_, *reporter_, type->getLocation(),
         fmt::format("a type may have at most {} template arguments, nested ones included; use "
                     "structs or arrays",
                     kMaxTemplateArguments));
  }

 private:
  std::size_t count_arguments(llvm::ArrayRef<clang::TemplateArgument> arguments) {
    std::size_t count = arguments.size();
    for (const clang::TemplateArgument& argument : arguments) {
      if (argument.getKind() == clang::TemplateArgument::Pack) {
        count += count_arguments(argument.getPackAsArray());
      } else if (argument.getKind() == clang::TemplateArgument::Type) {
        const clang::Type* type = argument.getAsType().getNonReferenceType().getTypePtr();
        count += arguments_.lookup(type->getPointeeOrArrayElementType()->getAsCXXRecordDecl());
      }
    }
    return count;
  }

  clang::CompilerInstance* compiler_;
  Reporter* reporter_;
  llvm::DenseMap<const clang::CXXRecordDecl*, std::size_t> arguments_;  ///< Nested ones included.
};

}  // namespace

void create_guarded_sema(clang::CompilerInstance& compiler, Reporter& reporter) {
  auto watcher = std::make_unique<TypeWatcher>(compiler, reporter);
  compiler.getASTContext().setASTMutationListener(watcher.get());
  compiler.setASTConsumer(std::move(watcher));
  compiler.createSema(clang::TU_Complete, nullptr);
  compiler.getSema().TemplateInstCallbacks.push_back(
      std::make_unique<InstantiationCounter>(compiler, reporter));
}

}  // namespace scanjit::analysis::frontend
