// A record that gives way to a better one: the nearest point, or an argmax that breaks ties.
#pragma once

#include "analysis/algebra/monoid.hpp"

namespace scanjit::analysis {

Match match_best_record(const Component& component);

}  // namespace scanjit::analysis
