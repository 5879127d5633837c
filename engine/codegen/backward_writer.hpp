// Writes `struct Backward`, which is what a backward pass adds to an operator.
#pragma once

#include "engine/codegen/functions.hpp"

namespace scanjit::engine {

void write_backward(Writer& out, Functions& functions, const Bound& bound, const Variant& variant);

}  // namespace scanjit::engine
