// Steps that mix the state's bits by a constant matrix over GF(2): CRCs, LFSRs and xorshifts.
#pragma once

#include "analysis/algebra/monoid.hpp"

namespace scanjit::analysis {

Match match_gf2(const Component& component);

}  // namespace scanjit::analysis
