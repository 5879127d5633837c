// A linear step of several variables, divided by a sum, a norm or the like.
#pragma once

#include "analysis/algebra/monoid.hpp"

namespace scanjit::analysis {

Match match_projective(const Component& component);

}  // namespace scanjit::analysis
