// State machines: variables of any type that only ever take a few values between them.
#pragma once

#include "analysis/algebra/monoid.hpp"

namespace scanjit::analysis {

Match match_finite(const Component& component);

}  // namespace scanjit::analysis
