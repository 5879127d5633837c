// A small run lasts about as long as its launches do. So one kernel scans, repairs and closes it,
// and if that is one block, prepares for it too.
#pragma once

#include "templates/cuda/preparation.cuh"
#include "templates/cuda/repair/repair.cuh"
#include "templates/cuda/scan.cuh"

namespace scanjit::kernel {

/// The block also validates the offsets.
inline void prepare_alone(const Problem& problem) {
  if (thread_index() == block_size() - 1) start_run(problem);
  clear_descriptors(problem);
  prepare_tiles(problem);
  bool decreases = false;
  Grid::for_each(problem.segments.offsets != nullptr ? problem.live_segments() : 0, [&](int64_t i) {
    decreases |= problem.segments.offset(i) > problem.segments.offset(i + 1);
  });
  if (!any_in_block(decreases)) return;
  if (thread_index() == 0 && !has_fault(problem)) stop_run(problem, Fault::Offsets);
  sync_block();
}

/// Waits for the other blocks' tiles. If some block has yet to start, it may need this one's room,
/// so this one does not wait, and says so.
inline bool await_tiles(Control& control) {
  Copies::drain();
  sync_block();
  bool waits = false;
  if (thread_index() == 0) {
    fence();
    const uint32_t drawn = fetch_add(&control.ticket, 0);
    fetch_add(&control.scanned, 1);
    waits = drawn >= block_count();
    if (waits && drawn < kNoTiles) await_word(&control.scanned, uint32_t(block_count()));
  }
  return any_in_block(waits);
}

/// If it has to fill in empty segments, the offsets have been validated.
template <ReplayedOperator Op, class Shape>
void scan_small(const Run<Op>& run) {
  const Problem& problem = run.problem;
  if (problem.alone) prepare_alone(problem);
  scan_tile<Op, Shape>(run);
  if (problem.rehearses) return;
  if (!has_fault(problem)) fill_empty_segments(run);
  if constexpr (Op::kChecked || Op::kKeyed) {
    if (!await_tiles(*problem.control)) return;
    if (Op::kKeyed && thread_index() == 0) problem.report->segments = problem.control->heads;
    if constexpr (Op::kChecked) {
      if (problem.control->needs_repair()) Repairer<Op, Shape>(run).run();
    }
  }
}

}  // namespace scanjit::kernel
