// The states that a component can reach from the operator's start, whatever the rows hold.
#pragma once

#include <cstddef>
#include <vector>

#include "analysis/facts/component.hpp"
#include "analysis/ir/interpreter.hpp"

namespace scanjit::analysis {

/// A set that holds the start and that no row leads out of, in increasing order. Empty if none of
/// up to `limit` states is found.
std::vector<ir::Values> reachable_states(const Component& component, std::size_t limit);

/// The step from one state, as coefficients.
ir::Tuple step_from(const Component& component, const ir::Values& state);

/// All that the step reads besides its own variables, if that is one variable of one byte.
ir::Expr only_byte(const Component& component);

/// The values of `roots` for each of the 256 bit patterns of `byte`, which is all that they read.
std::vector<ir::Values> tabulate(const Operator& op, const ir::Tuple& roots, ir::Expr byte);

}  // namespace scanjit::analysis
