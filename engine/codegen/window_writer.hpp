// Writes what a `WindowOperator` has beside its loop.
#pragma once

#include "engine/codegen/functions.hpp"

namespace scanjit::engine {

void write_window(Writer& out, Functions& functions, const analysis::Plan& plan, bool has_lanes);

}  // namespace scanjit::engine
