// Changes to the functions of whole states, which suit lanes and warps. `Bound::in_place` is for a
// scalar loop, and stays as it is.
#pragma once

#include "analysis/transforms/bind.hpp"

namespace scanjit::analysis {

/// Gives each stage its monoid's shortcut for a step, unless a run brings a state that it may not
/// know.
void take_shortcuts(Bound& bound);

/// Reads each short array that is not constant by selects, so that it can stay in registers.
void select_elements(Bound& bound);

}  // namespace scanjit::analysis
