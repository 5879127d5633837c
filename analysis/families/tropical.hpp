// Steps that are linear when a maximum or a minimum takes the place of the sum: Kadane, Viterbi.
#pragma once

#include "analysis/algebra/monoid.hpp"

namespace scanjit::analysis {

Match match_tropical(const Component& component);

}  // namespace scanjit::analysis
