// How the library reports problems. It prints nothing and never exits.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

#include "scanjit/api.hpp"

namespace scanjit {

enum class Severity : std::uint8_t { Note, Warning, Error };

struct Diagnostic {
  Severity severity = Severity::Error;
  std::string code{};  ///< Stable, such as `syntax` or `column-type`.
  std::string message{};
  std::string file{};  ///< Empty unless the message is about a source.
  int line = 0;        ///< From 1, or 0 if it has no place.
  int column = 0;
  std::string excerpt{};  ///< The source line, and under it a line with a caret.
};

/// `FILE:LINE:COLUMN: error: message`, and the excerpt on the lines below.
SCANJIT_API std::string to_string(const Diagnostic& diagnostic);

/// `what()` is the text of all the diagnostics.
class SCANJIT_API Error : public std::runtime_error {
 public:
  enum class Kind : std::uint8_t {
    Operator,  ///< The source was refused.
    Argument,  ///< Bad options, columns or segments.
    System,    ///< A device, the driver, NVRTC or memory failed, or the run was cancelled.
    Internal,  ///< A bug in scanjit.
  };

  /// The first diagnostic is the error itself.
  Error(Kind kind, std::vector<Diagnostic> diagnostics);
  Error(Kind kind, std::string code, std::string message);

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] const std::string& code() const { return diagnostics_.front().code; }
  [[nodiscard]] const std::vector<Diagnostic>& diagnostics() const { return diagnostics_; }

 private:
  Kind kind_;
  std::vector<Diagnostic> diagnostics_;
};

}  // namespace scanjit
