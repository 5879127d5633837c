// Which kernel runs a job. The choice follows from counts alone, never from timing or data.
#pragma once

#include <vector>

#include "analysis/plan.hpp"
#include "engine/launch/job.hpp"
#include "scanjit/scan.hpp"

namespace scanjit::engine {

/// Whether any stage's monoid differs from the loop by rounding.
bool rounds(const analysis::Plan& plan);

/// The variants that may run the job, best first. The first whose tile fits the device is taken.
/// `job` is null for an ordinary one that has not been seen yet.
std::vector<Variant> choose_variants(const analysis::Plan& plan, Strategy strategy, bool exact,
                                     int architecture, const Job* job);

Strategy strategy_of(const Variant& variant);

}  // namespace scanjit::engine
