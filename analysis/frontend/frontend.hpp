// From an operator's source to its IR. This folder is the only code that sees Clang's AST.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "analysis/ir/operator.hpp"

namespace scanjit::analysis {

/// The first row's input is the first state, as in `std::inclusive_scan`.
struct StartFromFirstRow {
  std::string column{};  ///< Which input that is, unless the step reads no other.
};

struct LowerOptions {
  std::string file = "<operator>";
  /// Replaces the source's `init` and `first`. A value is converted to the state's type, and
  /// refused if that changes more than its rounding.
  std::variant<std::monostate, StartFromFirstRow, ir::Value> start{};
  /// For a bare expression: the types of its names, and which of them are parameters.
  std::vector<Field> types{};
  std::vector<std::string> parameters{};
};

/// Throws `Refusal`. Safe to call from many threads.
Operator lower(std::string_view source, const LowerOptions& options = {});

/// The columns that a bare expression would have with no parameters. None for any other source.
std::optional<std::vector<std::string>> expression_names(std::string_view source);

}  // namespace scanjit::analysis
