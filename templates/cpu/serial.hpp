// The `serial` strategy on a CPU: the plain loop, with each thread taking whole segments.
#pragma once

#include "templates/common/loop.hpp"
#include "templates/cpu/team.hpp"

namespace scanjit::kernel {

/// A segment belongs to the tile that it starts in, which balances the threads by rows.
template <class Op>
void run_segments(const Run<Op>& run) {
  const Problem& problem = run.problem;
  const auto run_tile = [&](int64_t tile) {
    const int64_t end = problem.first_from((tile + 1) * problem.tile_rows);
    for (int64_t segment = problem.first_from(tile * problem.tile_rows); segment < end; ++segment)
      run_segment(run, segment);
  };
  Team(problem).for_each(problem.live_rows() / problem.tile_rows + 1, run_tile, 1);
}

}  // namespace scanjit::kernel
