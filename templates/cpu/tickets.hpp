// How the threads of a CPU run share out its tiles.
#pragma once

#include "templates/common/arguments.hpp"

namespace scanjit::kernel {

/// Tiles are taken in order, so every tile that one waits for is already being worked on.
template <class Work>
void for_each_ticket(const Problem& problem, Work work) {
  for (;;) {
    const int64_t tile = __atomic_fetch_add(&problem.control->ticket, 1, __ATOMIC_RELAXED);
    if (tile >= problem.tiles) return;
    work(tile);
  }
}

}  // namespace scanjit::kernel
