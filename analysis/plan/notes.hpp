// Tells the user which results a scan cannot promise to be exactly the loop's.
#pragma once

#include <vector>

#include "analysis/plan/plan.hpp"

namespace scanjit::analysis {

/// A note for each state variable and output, and for `keep`, that depends on a decision taken on
/// rounded state.
std::vector<Diagnostic> notes_on_rounding(const Plan& plan);

}  // namespace scanjit::analysis
