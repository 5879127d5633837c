// From a parsed source to an `Operator`, by running its `step`, `init`, `first` and `emit`.
#pragma once

#include "analysis/frontend/frontend.hpp"
#include "analysis/frontend/workspace.hpp"

namespace scanjit::analysis::frontend {

/// The result's expressions are in the workspace's graph, and it has no graph or source of its own.
Operator assemble(Source& source, Workspace& workspace, const LowerOptions& options);

}  // namespace scanjit::analysis::frontend
