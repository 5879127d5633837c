// The jobs that go before and after a request's own: one for each lag, one to take the snapshots of
// a backward pass, and one to repeat a window's outputs on missing rows. They have its segments,
// and hand on columns in scratch memory.
#pragma once

#include <optional>
#include <vector>

#include "engine/request/job.hpp"

namespace scanjit::engine {

struct Passes {
  std::vector<Job> shifts{};  ///< For each of the job's.
  std::optional<Job> snapshots{};
  Job main;
  std::optional<Job> repeat{};  ///< For `analysis::repeating` over the outputs and the null flag.
  std::size_t bytes = 0;        ///< That `memory` needs, whatever its alignment.
};

/// The same segments, with nothing to read or to write.
Job without_slots(Job job);

/// Without `memory`, the jobs are only to be measured or prepared.
Passes make_passes(const analysis::Operator& op, const Job& job, bool repeats, void* memory);

}  // namespace scanjit::engine
