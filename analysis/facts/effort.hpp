// A rough count of instructions, for choosing between two ways to compute one thing on any device.
#pragma once

#include "analysis/ir/graph.hpp"

namespace scanjit::analysis {

/// What `roots` take on each row.
double effort_of(const ir::Tuple& roots);

}  // namespace scanjit::analysis
