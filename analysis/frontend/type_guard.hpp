// Keeps Clang's templates and types to what an operator may ask of them.
#pragma once

#include "analysis/frontend/reporter.hpp"

namespace clang {
class CompilerInstance;
}

namespace scanjit::analysis::frontend {

/// Gives the compiler its consumer and its `Sema`, both of which end the parse when templates
/// multiply or types double in size.
void create_guarded_sema(clang::CompilerInstance& compiler, Reporter& reporter);

}  // namespace scanjit::analysis::frontend
