// Steps made of `&`, `|`, `^` and `~`, in which each bit of the state evolves on its own.
#pragma once

#include "analysis/algebra/monoid.hpp"

namespace scanjit::analysis {

Match match_bitwise(const Component& component);

}  // namespace scanjit::analysis
