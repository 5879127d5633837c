// Runs a segment again as the loop when a seam inside it has failed.
#pragma once

#include "templates/common/loop.hpp"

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

/// Repairs the segment around `chunk` if this is its first failed seam, and says whether it did.
/// A chunk with a head is never checked, so a failed one lies within one segment.
template <class Op, int kChunkRows>
bool repair_chunk(const Run<Op>& run, int64_t chunk) {
  const Problem& problem = run.problem;
  if (!any_bit(problem.failed_seams, chunk, chunk + 1)) return false;
  const int64_t segment = problem.segments.holding(chunk * kChunkRows);
  if (any_bit(problem.failed_seams, problem.segments.offset(segment) / kChunkRows, chunk))
    return false;
  run_segment(run, segment);
  return true;
}

}  // namespace scanjit::kernel
