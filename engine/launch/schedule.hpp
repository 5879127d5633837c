// Which GPU kernels a run launches, in what order and with what grids.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/codegen/generate.hpp"
#include "engine/launch/job.hpp"

namespace scanjit::engine {

struct Step {
  Entry entry;
  unsigned blocks;
  unsigned threads = kernel::kHelperThreads;
  int shared_bytes = 0;
};

std::vector<Step> schedule(const Generated& code, const Job& job, std::int64_t tiles,
                           int multiprocessors);

}  // namespace scanjit::engine
