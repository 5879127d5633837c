// Writes IR as scalar code, in which costly work lies inside the `if` that needs it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "analysis/ir/print.hpp"
#include "engine/codegen/writer.hpp"

namespace scanjit::engine {

/// What a branch has to save.
enum class Skipping : std::uint8_t {
  Nothing,  ///< Vector lanes take none.
  Costly,   ///< A division or a call. A warp runs both sides, but idle lanes take no slow path.
  Any,      ///< Enough work to risk a wrong prediction.
};

/// Writes the statements that compute `values`, and gives an expression for each. Whatever
/// `printer` has printed before is taken as it is.
std::vector<std::string> write_with_branches(Writer& out, ir::Printer& printer,
                                             const ir::Tuple& values, Skipping skipping);

}  // namespace scanjit::engine
