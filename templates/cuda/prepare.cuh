// The small kernels that know no operator, so that all scans share one module of them.
#pragma once

#include "templates/common/ops.hpp"
#include "templates/cuda/preparation.cuh"

namespace scanjit::kernel {

SCANJIT_KERNEL(kHelperThreads, 1) prepare(SCANJIT_ARGUMENT(Problem) problem) {
  follow_previous_kernel();
  if (grid_index() == grid_size() - 1) problem.rehearsed ? resume_run(problem) : start_run(problem);
  // A repair reads the maps that the rehearsal posted.
  if (problem.rehearsed && problem.control->needs_repair()) return;
  clear_descriptors(problem);
  if (!problem.rehearsed) prepare_tiles(problem);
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

/// A block sorts a lot by counting. `lengths` are those of this thread's `count` segments. Lengths
/// within a part in eight come in any order, which changes no result.
template <int kRun>
void order_by_length(const int64_t (&lengths)[kRun], int count, uint16_t* order) {
  auto& counts = block_shared<uint32_t[kHelperThreads]>();
  counts[thread_index()] = 0;
  sync_block();
  int classes[kRun];
  uint32_t places[kRun];
#pragma unroll
  for (int i = 0; i < kRun; ++i) {
    const auto size = int((op::bit_cast<uint32_t>(float(lengths[i]) / 16 + 1) >> 20) - (127 << 3));
    classes[i] = kHelperThreads - 1 - greater(0, lesser(size, kHelperThreads - 1));
    if (i < count) places[i] = fetch_add(counts + classes[i], 1);
  }
  sync_block();
  uint32_t longer = 0;
#pragma unroll 8
  for (int each = 0; each < thread_index(); ++each) longer += counts[each];
  sync_block();
  counts[thread_index()] = longer;
  sync_block();
#pragma unroll
  for (int i = 0; i < kRun; ++i) {
    if (i < count) order[counts[classes[i]] + places[i]] = thread_index() * kRun + i;
  }
  sync_block();
}

/// A pass of its own over the offsets, for runs that must not start on bad ones, or that have to
/// know how long the segments are.
SCANJIT_KERNEL(kHelperThreads, 1) validate(SCANJIT_ARGUMENT(Problem) problem) {
  follow_previous_kernel();
  if (problem.verdict != nullptr && problem.verdict->fault != Fault::None) return;
  constexpr int kRun = kLotSegments / kHelperThreads;
  const int64_t segments = problem.live_segments();
#pragma unroll 1
  for (int64_t lot = block_index() * kLotSegments; lot < segments; lot += grid_size() * kRun) {
    const int64_t first = lesser(lot + thread_index() * kRun, segments);
    const int count = int(lesser<int64_t>(segments - first, kRun));
    int64_t starts[kRun + 1];
    problem.segments.read(first, count, starts);
    bool valid = true;
    int64_t lengths[kRun];
    int64_t longest = 0;
#pragma unroll
    for (int i = 0; i < kRun; ++i) {
      valid &= starts[i] <= starts[i + 1];
      lengths[i] = int64_t(uint64_t(starts[i + 1]) - starts[i]);
      longest = greater(longest, lengths[i]);
    }
    if (!valid) stop_run(problem, Fault::Offsets);
    note_length(problem, longest);
    if (problem.by_length != nullptr) order_by_length(lengths, count, problem.by_length + lot);
  }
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
