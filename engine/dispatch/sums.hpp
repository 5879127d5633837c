// A gradient that several rows, segments or lines share is written as terms, which ordinary
// reductions then sum. Those have a fixed order, so no result depends on timing.
#pragma once

#include <vector>

#include "engine/core/arena.hpp"
#include "engine/request/job.hpp"

namespace scanjit::engine {

/// Has a backward job write such gradients to `memory`.
struct Sums {
  Sums(Job job, Arena& memory);

  Job job;
  std::vector<Request> reductions{};  ///< For `analysis::summing`, to be run in order after it.
};

}  // namespace scanjit::engine
