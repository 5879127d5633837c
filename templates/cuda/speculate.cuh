// Finds the state that enters each chunk, for the level that has no monoid.
//
// Every chunk runs from a guess, and then again from wherever its predecessor ended, until nothing
// changes. The tile hands the state that it ends in to the next, and settles once more from the one
// that it is handed. So a guess has a whole tile in which to be forgotten, and no tile waits for
// more than its predecessor's own work. Nothing here has to be right: the seam check is the proof.
#pragma once

#include "templates/cuda/chunk.cuh"
#include "templates/cuda/descriptor.cuh"

namespace scanjit::kernel {

/// Whether this thread's chunk lies before the tile's first head, and so rests on a guess.
template <class Op, class Shape>
bool is_blind(const Problem& problem, const Span<Op, Shape>& span) {
  const int64_t head = problem.segments.offset(problem.first_segment[span.tile()]);
  return !problem.mended && span.base() + span.chunk_first() + Shape::kChunkRows <= head;
}

template <class Op, class Shape, class Level>
class Speculation {
 public:
  using Part = typename Level::Part;
  struct Edges {
    Part entering;
    Part leaving;
  };

  /// `state` enters the chunk, and is right in its delays and in the earlier levels.
  Speculation(const Problem& problem, const Span<Op, Shape>& span, const Chunk<Op, Shape>& chunk,
              const typename Op::State& state)
      : problem_(problem), span_(span), chunk_(chunk), state_(state) {}

  /// Every thread of the tile calls this. The state that leaves one chunk is, bit for bit, the one
  /// that enters the next.
  Edges find_edges(uint64_t heads, const Part& after_head) {
    const auto tile = uint32_t(span_.tile());
    const bool is_last = thread_index() == Shape::kThreads - 1;
    const bool guesses = heads == 0 && span_.chunk_rows() == Shape::kChunkRows;
    const bool blind = is_blind(problem_, span_);
    edges_.entering = Level::get(problem_.mended && thread_index() == 0
                                     ? entering_states<Op>(problem_)[span_.tile()]
                                     : chunk_.guess());
    edges_.leaving = after_head;

    Part published{};
    bool stale = guesses;
#pragma unroll 1
    for (bool handed = false;; handed = true) {
      const bool slow = settle(stale, guesses, blind);
      if (handed) break;
      if (slow && !problem_.mended && thread_index() == 0) count_as_slow();
      published = edges_.leaving;
      if (is_last) Descriptor<Level>(problem_, tile).publish({{}, published, true});
      stale = false;
      if (thread_index() == 0 && (heads & 1) == 0 && span_.tile() > 0) {
        Part previous{};
        while (!Descriptor<Level>(problem_, tile - 1).read_state().into(previous)) {
        }
        stale = take(previous) && guesses;
      }
    }
    return {edges_.entering, is_last ? published : edges_.leaving};
  }

 private:
  // Chunks that rest on a guess give up after this many rows, which bounds what an operator that
  // never forgets can waste. Those after a head go on until they are right.
  static constexpr int kPatientRows = 768;

  // Says whether the entering state changed.
  bool take(const Part& entering) {
    const bool changed = !Level::same(entering, edges_.entering);
    edges_.entering = entering;
    return changed;
  }

  // Says whether it took as long as a guess is given.
  bool settle(bool stale, bool guesses, bool blind) {
    struct Exchange {
      Part of_warps[Shape::kWarps];
    };
    auto& [of_warps] = block_shared<Exchange>();
    const int warp = warp_index();
    const int lane = lane_index();
    int rows = 0;
#pragma unroll 1
    do {
      if (stale) {
        typename Op::State state = state_;
        Level::set(state, edges_.entering);
        edges_.leaving = Level::get(chunk_.follow(state));
      }
      if (lane == kLanes - 1) of_warps[warp] = edges_.leaving;
      Part previous = shuffle(edges_.leaving, lane - 1);
      sync_block();
      if (lane == 0) previous = warp == 0 ? edges_.entering : of_warps[warp - 1];
      rows += Shape::kChunkRows;
      stale = take(previous) && guesses && (!blind || rows < kPatientRows);
    } while (any_in_block(stale));
    return rows >= kPatientRows;
  }

  // If many tiles are slow and no segment is long, the plain loop is quicker. The tiles that have a
  // ticket go on, since they wait for each other. Whether this happens does not depend on timing.
  void count_as_slow() const {
    Control& control = *problem_.control;
    if (problem_.give_up_limit == 0 || control.over_give_up_limit ||
        fetch_increment(&control.slow_tiles) != problem_.tiles / 8)
      return;
    control.all_serial = true;
    problem_.report->handover = Handover::NotForgotten;
    set_bits(&control.ticket, kNoTiles);
  }

  const Problem& problem_;
  const Span<Op, Shape>& span_;
  const Chunk<Op, Shape>& chunk_;
  const typename Op::State& state_;
  Edges edges_{};
};

/// Leaves what `mend_seams` needs to run the tile's first rows again. A seam after a head rests on
/// no guess, so if it fails a monoid has, and the plain loop takes over.
template <class Op, class Shape>
void record_guess(const Problem& problem, const Span<Op, Shape>& span,
                  const typename Op::State& entering, bool failed) {
  const bool tile_failed = any_in_block(failed);
  if (failed && !is_blind(problem, span)) {
    problem.control->all_serial = true;
    problem.report->repaired = problem.live_segments();
  }
  if (thread_index() != 0) return;
  entering_states<Op>(problem)[span.tile()] = entering;
  problem.unsound_tiles[span.tile()] = tile_failed;
  if (tile_failed) problem.control->seam_failed = true;
}

}  // namespace scanjit::kernel
