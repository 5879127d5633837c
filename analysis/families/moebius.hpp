// Steps of one real variable that come to `(a s + b) / (c s + d)` once factors cancel.
#pragma once

#include "analysis/algebra/monoid.hpp"

namespace scanjit::analysis {

Match match_moebius(const Component& component);

}  // namespace scanjit::analysis
