// Wording and placing Clang's errors.
#include "analysis/frontend/reporter.hpp"

#include <clang/Basic/DiagnosticSema.h>

#include <utility>

#include "analysis/frontend/spans.hpp"

namespace scanjit::analysis::frontend {
namespace {

constexpr std::size_t kMaxDiagnostics = 40;

bool is_nowhere(ir::Span span) { return span.length == 0; }

}  // namespace

void Reporter::HandleDiagnostic(clang::DiagnosticsEngine::Level level,
                                const clang::Diagnostic& info) {
  const bool is_error = level >= clang::DiagnosticsEngine::Error;
  if (given_up_ || entries_.size() >= kMaxDiagnostics) return;
  // g++ computes `constexpr float a = std::exp(1.0f)`, and so does the executor. Clang cannot, but
  // leaves the variable sound, so it only has to forget the error, and with it the notes.
  if (info.getID() == clang::diag::err_constexpr_var_requires_const_init && entries_.empty()) {
    const_cast<clang::DiagnosticsEngine*>(info.getDiags())->Reset(/*soft=*/true);
    return;
  }
  if (!is_error && (level != clang::DiagnosticsEngine::Note || entries_.empty())) return;

  ir::Span span;
  if (info.hasSourceManager()) {
    span = span_of(info.getLocation(), info.getSourceManager(), *language_);
  }
  // What we append stands for the end of the text, and after an error it has only echoes to add.
  if (span.offset >= source_->text.size() && !is_nowhere(span)) {
    if (!entries_.empty() && (is_error || !is_nowhere(entries_.back().span))) return;
    span = {static_cast<std::uint32_t>(source_->text.find_last_not_of(" \t\r\n") + 1), 1};
  }
  // An error in the prelude moves to the first of its notes that is in the operator.
  if (!is_error && is_nowhere(entries_.back().span)) {
    entries_.back().span = span;
  } else if (is_error || !is_nowhere(span)) {
    llvm::SmallString<128> message;
    info.FormatDiagnostic(message);
    entries_.push_back({{.severity = is_error ? Severity::Error : Severity::Note,
                         .code = "syntax",
                         .message = message.str().str()},
                        span});
  }
}

void Reporter::give_up(std::string code, std::string message, ir::Span span) {
  if (std::exchange(given_up_, true)) return;
  entries_.push_back({{.code = std::move(code), .message = std::move(message)}, span});
}

void Reporter::check() const {
  if (entries_.empty()) return;
  std::vector<Diagnostic> diagnostics;
  for (const Entry& entry : entries_) {
    diagnostics.push_back(entry.diagnostic);
    diagnostics.back().location = source_->locate(entry.span);
  }
  throw Refusal(std::move(diagnostics));
}

}  // namespace scanjit::analysis::frontend
