// The globals that have no constant value, which are an operator's parameters.
#pragma once

#include <vector>

#include "analysis/frontend/executor.hpp"

namespace scanjit::analysis::frontend {

/// Lists them in order of declaration, read or not, and gives the executor a variable for each.
std::vector<Parameter> define_parameters(const clang::DeclContext& scope, Workspace& workspace,
                                         Layout& layout, Executor& executor);

}  // namespace scanjit::analysis::frontend
