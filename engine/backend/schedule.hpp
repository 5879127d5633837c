// The order of a run, for every device.
#pragma once

#include <vector>

#include "engine/codegen/generate.hpp"
#include "engine/request/job.hpp"

namespace scanjit::engine {

struct Step {
  Entry entry;
  bool writes = true;      ///< If not, it runs as though no output were wanted.
  bool rehearsed = false;  ///< This becomes the `Problem`'s,
  int tree_level = 0;      ///< and so does this.
};

/// It follows from counts alone, so nothing waits for a device to decide it. Steps that turn out
/// not to be needed find nothing to do.
std::vector<Step> schedule(const Generated& code, const Job& job, const kernel::Problem& problem);

}  // namespace scanjit::engine
