// Runs again, as the loop, the tiles in which a guess was not forgotten.
//
// A tile is sound if the loop, from the state recorded as entering it, gives its outputs and the
// state recorded for the next tile. A segment whose tiles are all sound is right. In each round, a
// thread takes the tiles of one segment within one reach, and leaves them all sound but perhaps the
// last. Reaches grow from round to round, and the final one holds every tile. They count from each
// segment's start, so one that never forgets gets as far in a round as the round takes. Levels
// after the guessed one never join again, so they are left to another scan.
#pragma once

#include "templates/cuda/walker.cuh"

namespace scanjit::kernel {

/// A thread for each tile. Only the rows before a tile's first head can be wrong.
template <ScanOperator Op, int kSliceRows>
void mend_seams(const Run<Op>& run) {
  const Problem& problem = run.problem;
  const Round& round = problem.round;
  Control& control = *problem.control;
  if (control.fault != Fault::None || control.all_serial || !control.seam_failed ||
      round.number > control.last_round)
    return;

  auto* const entering = entering_states<Op>(problem);
  const auto base = [&](int64_t tile) { return tile * problem.tile_rows; };
  int64_t tile = grid_index();
  int64_t segment = 0;
  int64_t segment_end = 0;
  int64_t end = 0;  // The tile after this thread's last.
  if (tile > 0 && base(tile) < problem.live_rows()) {
    segment = problem.first_segment[tile] - 1;
    segment_end = problem.segments.offset(segment + 1);
    const int64_t along = tile - 1 - problem.segments.offset(segment) / problem.tile_rows;
    const int64_t within = (along + round.shift) % round.reach;
    if (along == 0 || within == 0)
      end = lesser(tile - within + round.reach, divide_up<int64_t>(segment_end, problem.tile_rows));
  }

  bool moved = false;  // Whether the state that enters `tile` has just been replaced.
#pragma unroll 1
  for (;; ++tile) {
    while (tile < end && !moved && !problem.unsound_tiles[tile]) ++tile;
    const bool mends = tile < end;
    if (ballot(mends) == 0) return;
    const auto state =
        Walker<Op, kSliceRows>(run).walk(mends ? entering[tile] : typename Op::State{}, base(tile),
                                         mends ? lesser(base(tile + 1), segment_end) : 0, segment);
    if (!mends) continue;

    moved = base(tile + 1) < segment_end && !Op::same_through_guess(state, entering[tile + 1]);
    // The next reach is another thread's, so a later round has to cross into it.
    const bool unsound = moved && tile + 1 == end;
    problem.unsound_tiles[tile] = unsound;
    if (unsound) control.last_round = round.number + 1;
    if (moved && !unsound) entering[tile + 1] = state;
  }
}

}  // namespace scanjit::kernel
