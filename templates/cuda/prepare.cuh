// The small kernels that know no operator, so that all scans share one module of them.
#pragma once

#include "templates/common/control.hpp"

#include "templates/cuda/grid.cuh"

namespace scanjit::kernel {

/// Finds each tile's segments, and empties the descriptors.
SCANJIT_KERNEL(kHelperThreads, 1) prepare(SCANJIT_ARGUMENT(Problem) problem) {
  follow_previous_kernel();
  if (grid_index() == grid_size() - 1) problem.rehearsed ? resume_run(problem) : start_run(problem);
  // A repair reads the maps that the rehearsal posted.
  if (problem.rehearsed && problem.control->needs_repair()) return;
  Grid::for_each(descriptors_per_level(problem.tiles) * problem.descriptor_words,
                 [&](int64_t i) { problem.descriptors[i] = 0; });
  if (problem.rehearsed) return;
  Grid::for_each(problem.tiles + 1, [&](int64_t tile) {
    if (problem.handed != nullptr) problem.handed[tile] = 0;
    if (problem.line_tiles > 0) return;
    problem.first_segment[tile] = tile == problem.tiles
                                      ? problem.live_segments()
                                      : problem.first_from(tile * problem.tile_rows);
  });
  Grid::for_each(problem.pieces, [&](int64_t piece) { problem.piece_counts[piece] = 0; });
}

inline void note_length(const Problem& problem, int64_t rows) {
  Control& control = *problem.control;
  if (problem.give_up_limit > 0 && rows > problem.give_up_limit) control.over_give_up_limit = true;
  // The report is in the host's memory, so only the first to find such a segment writes there.
  if (problem.loop_limit > 0 && rows > problem.loop_limit && control.over_loop_limit == 0 &&
      fetch_add(&control.over_loop_limit, 1) == 0 && !control.all_serial) {
    problem.report->handover = Handover::None;
  }
}

/// A pass of its own over the offsets, for runs that must not start on bad ones, or that have to
/// know whether any segment is long.
SCANJIT_KERNEL(kHelperThreads, 1) validate(SCANJIT_ARGUMENT(Problem) problem) {
  follow_previous_kernel();
  if (problem.verdict != nullptr && problem.verdict->fault != Fault::None) return;
  constexpr int kRun = 8;
  const int64_t segments = problem.live_segments();
  Grid::for_each(divide_up<int64_t>(segments, kRun), [&](int64_t run) {
    int64_t starts[kRun + 1];
    problem.segments.read(run * kRun, int(lesser<int64_t>(segments - run * kRun, kRun)), starts);
    bool valid = true;
    int64_t longest = 0;
#pragma unroll
    for (int i = 0; i < kRun; ++i) {
      valid &= starts[i] <= starts[i + 1];
      longest = greater(longest, int64_t(uint64_t(starts[i + 1]) - starts[i]));
    }
    if (!valid) stop_run(problem, Fault::Offsets);
    note_length(problem, longest);
  });
}

/// One block sums the pieces' counts of kept rows.
SCANJIT_KERNEL(kHelperThreads, 1) rank(SCANJIT_ARGUMENT(Problem) problem) {
  follow_previous_kernel();
  if (!loop_has_rows(problem)) return;
  const int64_t share = divide_up<int64_t>(problem.pieces, kHelperThreads);
  const int64_t begin = lesser(thread_index() * share, problem.pieces);
  const int64_t end = lesser(begin + share, problem.pieces);
  auto& sums = block_shared<int64_t[kHelperThreads]>();
  int64_t kept = 0;
#pragma unroll 1
  for (int64_t piece = begin; piece < end; ++piece) kept += problem.piece_counts[piece];
  sums[thread_index()] = kept;
  sync_block();
  kept = 0;
#pragma unroll 1
  for (int thread = 0; thread < thread_index(); ++thread) kept += sums[thread];
  rank_pieces(problem, begin, end, kept);
}

}  // namespace scanjit::kernel
