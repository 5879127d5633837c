// What the plain loop has left to do after a scan on a GPU: usually nothing.
#pragma once

#include "templates/common/pieces.hpp"
#include "templates/cuda/grid.cuh"

namespace scanjit::kernel {

/// Runs the segment around a chunk as the loop, unless an earlier seam in it has failed too. Says
/// whether it did. A chunk with a head is never checked, so a failed one lies within one segment.
template <class Op, int kChunkRows>
bool repair_around(const Run<Op>& run, int64_t chunk) {
  const Problem& problem = run.problem;
  if constexpr (Op::kKeyed) {
    const auto row = [&](int64_t at) { return run.columns.load(Place::packed(at)); };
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
      run.columns.store(Place::packed(at), run_row<Op>(state, row(at), head, run.uniforms));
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

/// Without `kLoops`, another kernel sees to a run in which every segment goes to the loop.
template <LoopOperator Op, int kChunkRows, bool kLoops>
void finish_run(const Run<Op>& run) {
  const Problem& problem = run.problem;
  const Control& control = *problem.control;
  if (control.fault != Fault::None) return;
  if constexpr (Op::kKeeps) {
    if (loop_has_rows(problem))
      return Grid::for_each(problem.pieces, [&](int64_t piece) { run_piece(run, piece); });
  } else if constexpr (kLoops && !Op::kKeyed) {
    if (problem.all_serial())
      return Grid::for_each(problem.live_segments(),
                            [&](int64_t segment) { run_segment(run, segment); });
  }
  if constexpr (Op::kChecked && !Op::kKeeps) {
    const int64_t rows =
        problem.line_tiles > 0 ? problem.tiles * problem.tile_rows : problem.live_rows();
    Grid::for_each(control.seam_failed ? rows / kChunkRows : 0, [&](int64_t chunk) {
      if (any_bit(problem.failed_seams, chunk, chunk + 1) &&
          repair_around<Op, kChunkRows>(run, chunk)) {
        add_to(&problem.report->repaired, 1);
      }
    });
  }
  if constexpr (Op::kSegmentOutputs)
    Grid::for_each(problem.live_segments(), [&](int64_t segment) { fill_if_empty(run, segment); });
  if constexpr (Op::kKeyed)
    Grid::for_each(1, [&](int64_t) { problem.report->segments = control.heads; });
}

}  // namespace scanjit::kernel
