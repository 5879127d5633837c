// Starting, steering and stopping a run. None of it depends on the operator.
#pragma once

#include "templates/common/arguments.hpp"

namespace scanjit::kernel {

/// A ticket that is past every tile, and stays so when each block has added one.
inline constexpr uint32_t kNoTiles = 1U << 31;

inline void report_fault(const Problem& problem, Fault fault) {
  problem.control->fault = fault;
  problem.report->fault = fault;
}

/// Only for when no tile is under way, since tiles wait for each other.
inline void stop_run(const Problem& problem, Fault fault) {
  report_fault(problem, fault);
  problem.control->ticket = kNoTiles;
}

/// For runs in which one failed seam sends every segment to the loop. A wrong guess is no repair.
inline void report_if_all_repaired(const Problem& problem) {
  if (problem.control->seam_failed && !problem.guesses)
    problem.report->repaired = problem.live_segments();
}

/// One thread calls this before the tiles. It counts on nothing that an earlier run left behind,
/// so that a captured graph can be replayed.
inline void start_run(const Problem& problem) {
  Control& control = *problem.control;
  const bool again = problem.rehearsed || problem.mended;
  Control next{};
  bool done = false;
  if (again) {
    next.fault = control.fault;
    next.all_serial = control.all_serial || (problem.rehearsed && control.seam_failed);
    next.over_loop_limit = control.over_loop_limit;
    next.over_give_up_limit = control.over_give_up_limit;
    done = !problem.rehearsed && !control.seam_failed;
    if (problem.rehearsed) report_if_all_repaired(problem);
  } else {
    const Verdict* verdict = problem.verdict;
    Report report{
        0,           verdict != nullptr ? verdict->segments : problem.segments.count,   0,
        Fault::None, problem.loop_limit > 0 ? Handover::ShortSegments : Handover::None, 0};
    next.fault = verdict != nullptr                     ? verdict->fault
                 : problem.segments.cover(problem.rows) ? Fault::None
                                                        : Fault::Offsets;
    // Ranges can hold no rows, so that no tile runs, or more than the tiles have room for.
    const bool too_many = next.fault == Fault::None && problem.live_rows() > problem.rows;
    next.all_serial =
        problem.serial || too_many || (next.fault == Fault::None && problem.live_rows() == 0);
    if (too_many) report.handover = Handover::TooManyRows;
    if (too_many && problem.writes_kept) next.fault = Fault::TooManyRows;
    *problem.report = report;
  }
  next.ticket = next.all_serial || done ? kNoTiles : 0;
  control = next;
  if (next.fault != Fault::None) stop_run(problem, next.fault);
}

/// Whether the plain loop has any rows to run, once the scan is over.
inline bool loop_has_rows(const Problem& problem) {
  const Control& control = *problem.control;
  return control.fault == Fault::None && (problem.all_serial() || control.seam_failed);
}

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

/// Turns the counts of some pieces into the number of rows kept before each.
inline void rank_pieces(const Problem& problem, int64_t begin, int64_t end, int64_t kept) {
  for (int64_t piece = begin; piece < end; ++piece) {
    const int64_t count = problem.piece_counts[piece];
    problem.piece_counts[piece] = kept;
    kept += count;
  }
}

}  // namespace scanjit::kernel
