// A count with running means, and sums of products of deviations from those, as Welford has them.
#pragma once

#include "analysis/algebra/monoid.hpp"

namespace scanjit::analysis {

/// For the union of those stages.
Match match_moments(const Component& component);

}  // namespace scanjit::analysis
