// A count with running means, and sums of products of deviations from those, as Welford has them.
#pragma once

#include "analysis/algebra/monoid.hpp"

namespace scanjit::analysis {

/// For the union of those stages. `lean` maps are for a GPU, which composes them in a tree: they
/// hold floats if the state does, and do not divide. Others hold doubles.
Match match_moments(const Component& component, bool lean);

}  // namespace scanjit::analysis
