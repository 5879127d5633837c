// A plan as the C++ struct `Operator`, which is all that the kernels know of it.
// templates/common/contract.hpp says what it has to have.
#pragma once

#include "engine/codegen/layout.hpp"
#include "engine/codegen/writer.hpp"

namespace scanjit::engine {

/// Returns the members of `Operator::Uniforms`, as expressions of the operator's parameters.
/// Adds nodes to the operator's graph.
ir::Tuple write_operator(Writer& out, const Bound& bound, const Variant& variant);

}  // namespace scanjit::engine
