// Which GPU kernels a run launches, in what order and with what grids.
#pragma once

#include <functional>

#include "engine/launch/scratch.hpp"

namespace scanjit::engine {

struct Step {
  Entry entry;
  unsigned blocks;
  unsigned threads = kernel::kHelperThreads;
  int shared_bytes = 0;
};

/// Calls `launch` for each kernel in turn.
void schedule(const Generated& code, const Job& job, Arguments arguments, int multiprocessors,
              const std::function<void(const Step&, const Arguments&)>& launch);

/// The arguments for a rehearsal.
Arguments without_outputs(Arguments arguments, const Job& job);

}  // namespace scanjit::engine
