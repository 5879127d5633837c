// One variable under `clamp(a s + b, low, high)`: a battery, a peak envelope, a saturating counter.
#pragma once

#include "analysis/algebra/monoid.hpp"

namespace scanjit::analysis {

Match match_clamp(const Component& component);

}  // namespace scanjit::analysis
