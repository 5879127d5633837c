// A real value that is only written when it changes: `if (x != last) last = x`.
#pragma once

#include "analysis/algebra/monoid.hpp"

namespace scanjit::analysis {

Match match_change(const Component& component);

}  // namespace scanjit::analysis
