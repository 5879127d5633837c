// The few largest or smallest values so far, kept in order by insertion.
#pragma once

#include "analysis/algebra/monoid.hpp"

namespace scanjit::analysis {

Match match_ranking(const Component& component);

}  // namespace scanjit::analysis
