// Running minima and maxima, with the step's own treatment of NaN, ties and signed zeros.
#pragma once

#include "analysis/algebra/monoid.hpp"

namespace scanjit::analysis {

Match match_extremum(const Component& component);

}  // namespace scanjit::analysis
