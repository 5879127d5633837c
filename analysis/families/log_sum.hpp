// Sums of numbers that are kept as logarithms: log-add-exp, and the forward pass of a Markov model.
#pragma once

#include "analysis/algebra/monoid.hpp"

namespace scanjit::analysis {

Match match_log_sum(const Component& component);

}  // namespace scanjit::analysis
