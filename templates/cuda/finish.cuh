// The kernels that follow a scan, and nearly always return at once.
#pragma once

#include "templates/common/finish.hpp"
#include "templates/cuda/grid.cuh"

namespace scanjit::kernel {

template <class Op>
void count_pieces(const Run<Op>& run) {
  if (!needs_pieces(run.problem)) return;
  Grid::for_each(run.problem.pieces, [&](int64_t piece) { count_piece(run, piece); });
}

template <class Op, int kChunkRows>
void finish_run(const Run<Op>& run) {
  finish_scan<Op, kChunkRows>(run, Grid{});
}

}  // namespace scanjit::kernel
