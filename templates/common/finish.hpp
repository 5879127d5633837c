// What the plain loop has left to do after a scan: usually nothing.
#pragma once

#include "templates/common/pieces.hpp"

namespace scanjit::kernel {

/// Whether any of the bits from `begin` up to `end` is set. Looks from the end, so that calls
/// for each set bit in turn read the whole array only once.
inline bool any_bit(const uint32_t* words, int64_t begin, int64_t end) {
  while (begin < end) {
    const int64_t from = greater(begin, (end - 1) / 32 * 32);
    if (words[from / 32] >> from % 32 << (32 - (end - from)) != 0) return true;
    end = from;
  }
  return false;
}

/// Runs the segment around a chunk as the loop, unless an earlier seam in it has failed too. Says
/// whether it did. A chunk with a head is never checked, so a failed one lies within one segment.
template <class Op, int kChunkRows>
bool repair_around(const Run<Op>& run, int64_t chunk) {
  const Problem& problem = run.problem;
  if constexpr (Op::kKeyed) {
    const auto row = [&](int64_t at) { return run.columns.load(PackedCursor::at(at)); };
    const auto is_head = [&](int64_t at) {
      return at == 0 || Op::is_head(row(at - 1).key, row(at).key);
    };
    int64_t at = chunk * kChunkRows;
    for (; !is_head(at); --at) {
      if (at % kChunkRows == 0 &&
          any_bit(problem.failed_seams, at / kChunkRows - 1, at / kChunkRows))
        return false;
    }
    typename Op::State state{};
    for (bool head = true; head || (at < problem.rows && !is_head(at)); head = false, ++at) {
      run.columns.store(PackedCursor::at(at), run_row<Op>(state, row(at), head, run.uniforms));
    }
  } else {
    const int64_t line_chunks = problem.line_tiles * 32;
    const int64_t segment =
        line_chunks > 0 ? chunk / line_chunks : problem.segments.holding(chunk * kChunkRows, 0);
    const int64_t first =
        line_chunks > 0 ? segment * line_chunks : problem.segments.offset(segment) / kChunkRows;
    if (any_bit(problem.failed_seams, first, chunk)) return false;
    run_segment(run, segment);
  }
  return true;
}

/// `Team::for_each(count, visit)` shares indices out among the device's threads, and
/// `Team::increment` is atomic.
template <class Op, int kChunkRows, class Team>
void finish_scan(const Run<Op>& run, Team team) {
  const Problem& problem = run.problem;
  const Control& control = *problem.control;
  if (control.fault != Fault::None) return;
  if constexpr (Op::kKeeps) {
    if (needs_pieces(problem))
      return team.for_each(problem.pieces, [&](int64_t piece) { write_piece(run, piece); });
  } else if constexpr (!Op::kKeyed) {
    if (control.all_serial)
      return team.for_each(problem.live_segments(),
                           [&](int64_t segment) { run_segment(run, segment); });
  }
  if constexpr (Op::kChecked && !Op::kKeeps) {
    const int64_t rows =
        problem.line_tiles > 0 ? problem.tiles * problem.tile_rows : problem.live_rows();
    team.for_each(control.seam_failed ? rows / kChunkRows : 0, [&](int64_t chunk) {
      if (any_bit(problem.failed_seams, chunk, chunk + 1) &&
          repair_around<Op, kChunkRows>(run, chunk)) {
        team.increment(&problem.report->repaired);
      }
    });
  }
  if constexpr (Op::kSegmentOutputs) {
    team.for_each(problem.live_segments(), [&](int64_t segment) { fill_if_empty(run, segment); });
  }
  if constexpr (Op::kKeyed)
    team.for_each(1, [&](int64_t) { problem.report->segments = control.heads; });
}

}  // namespace scanjit::kernel
