// Gathers Clang's errors as the project's diagnostics.
#pragma once

#include <clang/Basic/Diagnostic.h>

#include <string>
#include <vector>

#include "analysis/ir/diagnostic.hpp"

namespace scanjit::analysis::frontend {

class Reporter : public clang::DiagnosticConsumer {
 public:
  Reporter(const Source& source, const clang::LangOptions& language)
      : source_(&source), language_(&language) {}

  void HandleDiagnostic(clang::DiagnosticsEngine::Level level,
                        const clang::Diagnostic& info) override;
  /// Adds an error of our own, after which Clang's would only be noise.
  void give_up(std::string code, std::string message, ir::Span span);
  [[nodiscard]] bool has_given_up() const { return given_up_; }
  /// Throws `Refusal` if there has been an error.
  void check() const;

 private:
  struct Entry {
    Diagnostic diagnostic;
    ir::Span span;  ///< Located last, once the `#line` directives are known.
  };

  const Source* source_;
  const clang::LangOptions* language_;
  std::vector<Entry> entries_;
  bool given_up_ = false;
};

}  // namespace scanjit::analysis::frontend
