// Running greatest common divisors.
#pragma once

#include "analysis/families/common/component.hpp"

namespace scanjit::analysis {

Match match_gcd(const Component& component);

}  // namespace scanjit::analysis
