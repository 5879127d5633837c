// Steps that either keep a variable or replace it: forward fill, the payload of an argmax.
#pragma once

#include "analysis/algebra/monoid.hpp"

namespace scanjit::analysis {

Match match_overwrite(const Component& component);

}  // namespace scanjit::analysis
