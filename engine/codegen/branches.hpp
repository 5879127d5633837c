// Writes IR as scalar code, in which costly work lies inside the `if` that needs it.
#pragma once

#include <string>
#include <vector>

#include "analysis/ir/print.hpp"
#include "engine/codegen/writer.hpp"

namespace scanjit::engine {

/// Writes the statements that compute `values`, and gives an expression for each. Whatever
/// `printer` has printed before is taken as it is.
std::vector<std::string> write_with_branches(Writer& out, ir::Printer& printer,
                                             const ir::Tuple& values);

}  // namespace scanjit::engine
