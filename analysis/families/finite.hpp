// State machines: variables of any type that only ever take a few values between them.
#pragma once

#include "analysis/families/common/component.hpp"

namespace scanjit::analysis {

Match match_finite(const Component& component);

}  // namespace scanjit::analysis
