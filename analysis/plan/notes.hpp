// Tells the user which integer results a scan cannot promise to be exactly the loop's.
#pragma once

#include <vector>

#include "analysis/plan/plan.hpp"

namespace scanjit::analysis {

/// A note for each integer or Bool, in the state or the outputs, that follows rounded state.
std::vector<Diagnostic> notes_on_rounding(const Plan& plan);

}  // namespace scanjit::analysis
