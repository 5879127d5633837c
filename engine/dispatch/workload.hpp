// The counts that a choice goes by.
#pragma once

#include "engine/backend/candidate.hpp"
#include "engine/request/job.hpp"

namespace scanjit::engine {

inline constexpr Workload kOneLongSegment{.rows = 1 << 28, .longest = 1 << 28};

/// Guesses what the job does not say.
Workload workload_of(const Job& job, bool longest_is_seen);

}  // namespace scanjit::engine
