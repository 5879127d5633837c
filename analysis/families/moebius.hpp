// Steps of one real variable that come to `(a s + b) / (c s + d)` once factors cancel.
#pragma once

#include "analysis/families/common/component.hpp"

namespace scanjit::analysis {

Match match_moebius(const Component& component);

}  // namespace scanjit::analysis
