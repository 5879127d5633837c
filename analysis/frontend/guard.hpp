// Keeps Clang's preprocessor and parser to what an operator may ask of them.
#pragma once

#include "analysis/frontend/reporter.hpp"

namespace clang {
class Preprocessor;
}

namespace scanjit::analysis::frontend {

/// Skips the built-in headers and refuses others, ignores pragmas, and ends the parse at the limits
/// on tokens and nesting. Call it on the thread that parses.
void guard(clang::Preprocessor& preprocessor, Reporter& reporter);

}  // namespace scanjit::analysis::frontend
