// Finds the state that enters each chunk, for the level that has no monoid.
//
// The tile settles from guesses, hands the state that it ends in to the next, and settles once more
// from the one that it is handed. So a guess has a whole tile in which to be forgotten, and no tile
// waits for more than its predecessor's own work. Nothing here has to be right: the seam check is
// the proof.
#pragma once

#include "templates/cuda/descriptor.cuh"
#include "templates/cuda/geometry.cuh"
#include "templates/cuda/settling.cuh"

namespace scanjit::kernel {

/// If many tiles are slow and no segment is long, the plain loop is quicker. The tiles that have a
/// ticket go on, since they wait for each other. Whether this happens does not depend on timing.
inline void count_slow_tile(const Problem& problem) {
  Control& control = *problem.control;
  if (problem.give_up_limit == 0 || problem.rehearsed || control.over_give_up_limit ||
      fetch_add(&control.slow_tiles, 1) != problem.tiles / 8)
    return;
  control.all_serial = true;
  problem.report->handover = Handover::NotForgotten;
  set_bits(&control.ticket, kNoTiles);
}

/// Every thread of the tile calls this. `entering` is right in its delays and in the earlier
/// levels, and `leaving` is right if the chunk has a head.
template <class Level, class Op, class Shape>
Edges<Level> speculate(const Problem& problem, const Span<Op, Shape>& span,
                       const Chunk<Op, Shape>& chunk, const typename Op::State& entering,
                       const typename Op::State& leaving) {
  const auto tile = uint32_t(span.tile());
  const bool is_last = thread_index() == Shape::kThreads - 1;
  Settling<Op, Shape, Level> settling(
      chunk, entering, chunk.heads() == 0 && span.chunk_rows() == Shape::kChunkRows,
      {Level::get(chunk.guess()), Level::get(leaving)}, Level::kStages);
  // Chunks that start from a true state go on until they are right.
  bool patient = !span.chunk_is_blind();
  const bool follows_head = span.follows_head();
  typename Level::Part published{};
#pragma unroll 1
  for (bool handed = false;; handed = true) {
    const bool slow = settling.settle(patient) >= kPatientRows;
    if (handed) break;
    if (slow && thread_index() == 0) count_slow_tile(problem);
    published = settling.edges().leaving;
    if (is_last) Descriptor<Level>(problem, tile).publish({{}, published, true});
    if (thread_index() == 0 && (chunk.heads() & 1) == 0 && tile > 0) {
      typename Level::Part previous{};
      while (!Descriptor<Level>(problem, tile - 1).read_state().into(previous)) {
      }
      settling.take(previous);
    }
    patient |= follows_head;
  }
  return {settling.edges().entering, is_last ? published : settling.edges().leaving};
}

}  // namespace scanjit::kernel
