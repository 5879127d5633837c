// How far rounding can take a chunk's replay from its maps.
#pragma once

#include "analysis/plan/plan.hpp"

namespace scanjit::analysis {

/// The narrowest floating-point type between a stage's old state and its new one.
ir::Type precision_of(const Component& component);

/// State, Magnitude -> for each variable of a rounded stage, the distance that rounding explains,
/// leaving aside the bottom of the range. Adds the magnitudes that this needs to `check`.
ir::Tuple add_tolerances(SeamCheck& check, const Component& component, const Stage& stage);

/// Magnitude -> each floating-point variable as it entered the chunk, and null for the others. One
/// call of `track` sets the magnitudes that this adds to `check`, whatever the row.
ir::Tuple add_origins(SeamCheck& check, const Component& component);

}  // namespace scanjit::analysis
