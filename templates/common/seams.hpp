// Finds the first failed seam of each segment, which is how repaired segments are counted.
#pragma once

#include "templates/common/arguments.hpp"

namespace scanjit::kernel {

/// Whether the last of these chunks to fail or to have a head is one that fails.
inline bool ends_in_failure(const Seams& seams) { return seams.failed > seams.heads; }

/// The failed seams here that are the first of their segments. `failing` says that the segment
/// which enters these chunks has had one.
inline uint32_t first_failures(const Seams& seams, bool failing) {
  // A carry runs from each head through the chunks that pass, and stops at the next that does not.
  const uint32_t quiet = ~(seams.failed | seams.heads);
  return (quiet + (seams.heads << 1 | (failing ? 0U : 1U))) & seams.failed;
}

}  // namespace scanjit::kernel
