// What a scan leaves for a repair, and what the repair keeps of each tile.
#pragma once

#include "templates/common/control.hpp"
#include "templates/cuda/chunk.cuh"

namespace scanjit::kernel {

enum class Status : uint8_t {
  Sound,      ///< From `entering`, the tile gives its outputs and `leaving`.
  Stale,      ///< `entering` has changed since it ran, and `leaving` is a prediction.
  Unsettled,  ///< A seam in it does not hold, and `leaving` is of no use.
};

/// A run is right once every tile is sound, and is entered by the state that leaves the one before.
/// The scan fills in only `entering`.
template <class Op>
struct Record {
  typename Op::State entering;
  typename Op::State leaving;
  typename Op::State handed;  ///< What it expected to leave, for the next tile to guess from.
  Stages looped;              ///< Those whose maps it did not follow.
  Stages moving;              ///< Those that were not at rest at its end.
  uint32_t serial_rows;
  Status status;
  bool has_head;
  bool guessed;  ///< Whether it last ran without trying the maps that can fail.
};

template <class Op>
Record<Op>& record_of(const Problem& problem, int64_t tile) {
  static_assert(sizeof(Record<Op>) <= 3 * sizeof(typename Op::State) + kRecordBytes);
  return static_cast<Record<Op>*>(problem.records)[tile];
}

/// The stages in which two states differ.
template <class Op>
Stages differences(const typename Op::State& a, const typename Op::State& b) {
  Stages stages = 0;
  Op::Levels::each(
      [&]<class Level>(Level) { stages |= Level::differences(Level::get(a), Level::get(b)); });
  return stages;
}

template <class... Level>
constexpr Stages stages_of(List<Level...> /*levels*/, bool only_guessed) {
  return ((!only_guessed || Level::kGuessed ? Level::kStages : 0) | ... | 0);
}
template <class Op>
inline constexpr Stages kAllStages = stages_of(typename Op::Levels{}, false);
template <class Op>
inline constexpr Stages kGuessedStages = stages_of(typename Op::Levels{}, true);

/// Failures are dense from this many warps on.
inline int64_t many_warps(const Problem& problem, int tile_warps) {
  return problem.tiles * tile_warps / 8;
}

/// A monoid that fails in most places is of no use, so the scan stops, as a speculation does. The
/// repair then has only guesses, and takes every segment. So among many segments, only the failures
/// in short ones count.
template <class Op>
void count_failure(const Problem& problem, const Seams& seams, int tile_warps) {
  Control& control = *problem.control;
  control.seam_failed = true;
  if constexpr (!Op::kGuesses) {
    fetch_add(&control.failed_warps, 1);
    if (Op::kKeyed || Op::kCheckedStages != kAllStages<Op> || !problem.may_abandon ||
        (seams.heads == 0 && problem.segments.count > 1) ||
        fetch_add(&control.misfit_warps, 1) != many_warps(problem, tile_warps))
      return;
    control.abandoned = true;
    set_bits(&control.ticket, kNoTiles);
  }
}

/// Every thread of a scan calls this after its replay, with the state that was predicted to leave.
template <class Op, class Shape, class Geometry>
void check_seam(const Run<Op>& run, const Geometry& geometry, const Chunk<Op, Shape>& chunk,
                const typename Chunk<Op, Shape>::Passed& passed,
                const typename Op::State& predicted) {
  constexpr int kWarps = Geometry::kTileWarps;
  const Problem& problem = run.problem;
  const bool fails = chunk.heads() == 0 && geometry.chunk_rows() == Shape::kChunkRows &&
                     !Op::agrees(passed.state, predicted, passed.magnitudes, run.uniforms);
  const Seams seams{ballot(fails), ballot(chunk.heads() != 0)};
  const int warp = warp_index() % kWarps;
  if (lane_index() == 0) problem.seams[geometry.tile() * kWarps + warp] = seams;
  // Writes to the word would hold up the tickets beside it.
  if (passed.lifts && !problem.control->lifted) problem.control->lifted = true;
  if (seams.failed == 0) return;
  const bool harms =
      ballot(fails && !Op::harmless(passed.state, predicted, passed.magnitudes, run.uniforms)) != 0;
  if (lane_index() != 0) return;
  if (harms) return count_failure<Op>(problem, seams, kWarps);
  problem.control->seam_doubted = true;
}

}  // namespace scanjit::kernel
