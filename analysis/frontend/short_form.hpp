// A lambda or a bare expression becomes a whole operator by the text that is put around it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analysis/frontend/frontend.hpp"

namespace scanjit::analysis::frontend {

/// One way to read a source. The user's text keeps its offsets, so that messages point into it.
struct Reading {
  std::string before{};
  std::string text{};
  std::string after{};
  std::string_view step = "step";  ///< What the step function is called.
  std::string_view macros{};       ///< Directives that come before the prelude.
};

/// The readings to try, in order. Only an expression whose `acc` has no type has more than one.
std::vector<Reading> readings_of(const std::string& text, const LowerOptions& options);

}  // namespace scanjit::analysis::frontend
