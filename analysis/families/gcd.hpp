// Running greatest common divisors.
#pragma once

#include "analysis/algebra/monoid.hpp"

namespace scanjit::analysis {

Match match_gcd(const Component& component);

}  // namespace scanjit::analysis
