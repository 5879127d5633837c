// Steps that mix the state's bits by a constant matrix over GF(2): CRCs, LFSRs and xorshifts.
#pragma once

#include "analysis/families/common/component.hpp"

namespace scanjit::analysis {

Match match_gf2(const Component& component);

}  // namespace scanjit::analysis
