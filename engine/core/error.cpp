// Diagnostics as text, and the exception that carries them.
#include "scanjit/error.hpp"

#include <string_view>
#include <utility>

namespace scanjit {
namespace {

std::string_view label(Severity severity) {
  switch (severity) {
    case Severity::Note: return "note";
    case Severity::Warning: return "warning";
    case Severity::Error: break;
  }
  return "error";
}

/// `FILE:LINE:COLUMN: `, or as much of it as is known.
std::string place(const Diagnostic& diagnostic) {
  if (diagnostic.file.empty()) return {};
  std::string text = diagnostic.file + ':';
  if (diagnostic.line > 0) {
    text += std::to_string(diagnostic.line) + ':';
    if (diagnostic.column > 0) text += std::to_string(diagnostic.column) + ':';
  }
  return text + ' ';
}

std::string join(const std::vector<Diagnostic>& diagnostics) {
  std::string text;
  for (const Diagnostic& diagnostic : diagnostics) {
    if (!text.empty()) text += '\n';
    text += to_string(diagnostic);
  }
  return text;
}

}  // namespace

std::string to_string(const Diagnostic& diagnostic) {
  std::string text = place(diagnostic);
  text.append(label(diagnostic.severity)).append(": ").append(diagnostic.message);
  if (!diagnostic.excerpt.empty()) text.append("\n").append(diagnostic.excerpt);
  return text;
}

Error::Error(Kind kind, std::vector<Diagnostic> diagnostics)
    : std::runtime_error(join(diagnostics)), kind_(kind), diagnostics_(std::move(diagnostics)) {}

Error::Error(Kind kind, std::string code, std::string message)
    : Error(kind, {Diagnostic{.code = std::move(code), .message = std::move(message)}}) {}

}  // namespace scanjit
