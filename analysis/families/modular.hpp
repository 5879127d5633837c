// Integer steps that are linear modulo m, whether by `%`, a mask or a conditional subtraction.
#pragma once

#include "analysis/algebra/monoid.hpp"

namespace scanjit::analysis {

Match match_modular(const Component& component);

}  // namespace scanjit::analysis
