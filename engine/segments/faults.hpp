// Errors in the values that describe segments.
#pragma once

#include "engine/request/job.hpp"

namespace scanjit::engine {

/// Refuses bad offsets or ranges in host memory, before any work starts. Notes the longest segment.
void validate_host_bounds(Job& job);

/// These two throw the `Error` for the fault that was found, if any was.
void check_verdict(const kernel::Verdict& verdict);
inline void check_report(const kernel::Report& report) {
  check_verdict({report.segments, report.fault});
}

}  // namespace scanjit::engine
