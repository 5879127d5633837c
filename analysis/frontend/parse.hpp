// Running Clang over an operator's text, with the prelude in place of every header.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "analysis/frontend/clang.hpp"
#include "analysis/frontend/short_form.hpp"
#include "analysis/ir/diagnostic.hpp"

namespace clang {
class CompilerInstance;
}

namespace scanjit::analysis::frontend {

class Reporter;

/// An operator's AST. Clang recurses deeply, so use this on a stack of `kStackBytes`.
class Parsed {
 public:
  /// Throws `Refusal` for Clang's errors. Adds what `#line` directives say to `source`, which
  /// must outlive this.
  Parsed(Source& source, const Reading& reading);
  ~Parsed();

  [[nodiscard]] const clang::ASTContext& context() const;
  /// What the operator declares at its top level.
  [[nodiscard]] const clang::DeclContext& scope() const { return *scope_; }
  /// Everything that `name` means there.
  std::vector<const clang::NamedDecl*> find(std::string_view name);
  /// Whether a class has a definition, once instantiated if the source gave no reason to.
  bool complete(const clang::CXXRecordDecl& record);
  /// The expression `type{}`, as if written at `place`.
  const clang::Expr& empty_braces(clang::QualType type, clang::SourceLocation place);

 private:
  std::unique_ptr<Reporter> reporter_;
  std::unique_ptr<clang::CompilerInstance> compiler_;
  clang::DeclContext* scope_ = nullptr;
};

}  // namespace scanjit::analysis::frontend
