// A ring whose cursor no row decides is a shift register: each read is of a value of a fixed age.
#pragma once

#include "analysis/ir/operator.hpp"

namespace scanjit::analysis {

/// Adds a shift register for each ring that is better off as one, and has its reads take that. With
/// `lags`, one of any length will do if `read_lags` can remove it. Says whether there were any.
bool unroll_rings(Operator& op, bool lags);

}  // namespace scanjit::analysis
