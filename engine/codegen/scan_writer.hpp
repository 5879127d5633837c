// The members of `struct Operator` that only a scan or a speculation needs.
#pragma once

#include "engine/codegen/functions.hpp"

namespace scanjit::engine {

/// The clocks, the seam check and the levels.
void write_scan(Writer& out, Functions& functions, const Bound& bound, const Variant& variant);

}  // namespace scanjit::engine
