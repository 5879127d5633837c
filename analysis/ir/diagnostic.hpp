// Messages about an operator, and the places in its source that they point to.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "analysis/ir/graph.hpp"

namespace scanjit::analysis {

struct Location {
  std::string file{};
  int line = 0;  ///< From 1, or 0 for a message about the operator as a whole.
  int column = 0;
  std::string excerpt{};  ///< The source line, and under it a line with a caret.
};

/// An operator's text, with what its `#line` directives say.
struct Source {
  /// The line that starts at `offset` is line `line` of `file`.
  struct LineMark {
    std::uint32_t offset = 0;
    std::string file{};
    int line = 1;
  };

  std::string file{};
  std::string text{};
  std::vector<LineMark> marks{};  ///< By increasing offset.

  /// An empty span at offset 0 stands for no place in particular.
  [[nodiscard]] Location locate(ir::Span span) const;
};

enum class Severity : std::uint8_t { Note, Warning, Error };

struct Diagnostic {
  Severity severity = Severity::Error;
  std::string code{};  ///< Stable, in lower case with hyphens: `syntax`, `unbounded-loop`.
  std::string message{};
  Location location{};
};

/// Thrown for an operator that cannot be accepted. The first diagnostic is an error.
class Refusal : public std::runtime_error {
 public:
  explicit Refusal(std::vector<Diagnostic> diagnostics)
      : std::runtime_error(diagnostics.front().message), diagnostics_(std::move(diagnostics)) {}

  [[nodiscard]] const std::vector<Diagnostic>& diagnostics() const { return diagnostics_; }

 private:
  std::vector<Diagnostic> diagnostics_;
};

}  // namespace scanjit::analysis
