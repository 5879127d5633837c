// What follows a scan on a CPU.
#pragma once

#include "templates/common/finish.hpp"
#include "templates/cpu/team.hpp"

namespace scanjit::kernel {

template <class Op>
void count_pieces(const Run<Op>& run) {
  Team(run.problem).for_each(run.problem.pieces, [&](int64_t piece) { count_piece(run, piece); });
}

template <class Op, int kChunkRows>
void finish_run(const Run<Op>& run) {
  finish_scan<Op, kChunkRows>(run, Team(run.problem));
}

}  // namespace scanjit::kernel
