// Builds the test that a chunk's replay ended where the maps said it would.
#pragma once

#include "analysis/plan/plan.hpp"

namespace scanjit::analysis {

/// It compares only the variables that are guessed, or whose monoid is not Exact.
SeamCheck make_seam_check(const Plan& plan);

}  // namespace scanjit::analysis
