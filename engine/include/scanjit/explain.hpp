// What can be told of an operator without running it: an expression's names, and `explain`'s text.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "scanjit/analysis.hpp"
#include "scanjit/api.hpp"
#include "scanjit/scan.hpp"

namespace scanjit {

/// The names that a bare expression takes as columns or parameters, in order of first use, so that
/// `Options::types` can be filled in before it is compiled. `acc` is not among them. None if the
/// source is a lambda or has declarations. It reads tokens only, so a wrong source is no error yet.
SCANJIT_API std::optional<std::vector<std::string>> expression_names(std::string_view source);

struct AnalysisFormat {
  Strategy strategy = Strategy::Auto;  ///< These two as in the operator's `Options`.
  bool exact = false;
  bool maps = false;  ///< Gives every stage and every map, however long that is.
  std::string maps_option = "the option `maps`";  ///< What the reader is told to ask for.
};

/// A summary of about a screen, then the maps if they are short, and then the diagnostics.
SCANJIT_API std::string to_string(const Analysis& analysis, const AnalysisFormat& format = {});

}  // namespace scanjit
