// Errors in the values that describe segments.
#pragma once

#include "engine/launch/job.hpp"

namespace scanjit::engine {

/// Refuses bad offsets or ranges in host memory, before any work starts.
void validate_host_bounds(const Job& job);

/// Throws the `Error` for what a run has reported, if anything.
void check_report(const kernel::Report& report);

}  // namespace scanjit::engine
