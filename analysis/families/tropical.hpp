// Steps that are linear when a maximum or a minimum takes the place of the sum: Kadane, Viterbi.
#pragma once

#include "analysis/families/common/component.hpp"

namespace scanjit::analysis {

Match match_tropical(const Component& component);

}  // namespace scanjit::analysis
