// The kernel that follows every checked scan, and nearly always returns at once.
#pragma once

#include "templates/common/repair.hpp"
#include "templates/cuda/grid.cuh"

namespace scanjit::kernel {

template <class Op, int kChunkRows>
void repair_segments(const Run<Op>& run) {
  const Problem& problem = run.problem;
  if (problem.control->seam_failed == 0 || problem.control->bad_offsets != 0) return;
  for_each_index(problem.rows / kChunkRows, [&](int64_t chunk) {
    if (repair_chunk<Op, kChunkRows>(run, chunk)) increment(&problem.report->repaired);
  });
}

}  // namespace scanjit::kernel
