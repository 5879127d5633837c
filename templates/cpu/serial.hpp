// The `serial` strategy on a CPU: the plain loop, with each thread taking whole segments.
#pragma once

#include "templates/common/loop.hpp"
#include "templates/cpu/tickets.hpp"

namespace scanjit::kernel {

/// A segment belongs to the tile that it starts in, which balances the threads by rows.
template <class Op, int kTileRows>
void run_segments(const Run<Op>& run) {
  const Segments& segments = run.problem.segments;
  for_each_ticket(run.problem, [&](int64_t tile) {
    const int64_t end = segments.first_from((tile + 1) * kTileRows);
    for (int64_t segment = segments.first_from(tile * kTileRows); segment < end; ++segment) {
      run_segment(run, segment);
    }
  });
}

}  // namespace scanjit::kernel
