// State machines: steps whose variables can only ever hold a few values.
#pragma once

#include "analysis/algebra/monoid.hpp"

namespace scanjit::analysis {

/// Of up to 16 states.
Match match_finite(const Component& component);
/// Of up to 256. Any other family's maps are cheaper.
Match match_large_machine(const Component& component);

}  // namespace scanjit::analysis
