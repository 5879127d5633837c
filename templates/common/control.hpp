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

/// One thread calls this before the tiles. It counts on nothing that an earlier run left behind,
/// so that a captured graph can be replayed.
inline void start_run(const Problem& problem) {
  const Verdict* verdict = problem.verdict;
  Report report{};
  report.segments = verdict != nullptr ? verdict->segments : problem.segments.count;
  if (problem.in_bands && (verdict == nullptr || verdict->fault == Fault::None))
    report.segments *= problem.placement.lines.count;
  if (problem.loop_limit > 0) report.handover = Handover::ShortSegments;
  Control control{};
  control.fault = verdict != nullptr ? verdict->fault : Fault::None;
  if (control.fault == Fault::None && !problem.rows_are_bound &&
      !problem.segments.cover(problem.rows))
    control.fault = Fault::Offsets;
  // Ranges can hold no rows, so that no tile runs, or more than the tiles have room for.
  const bool too_many = control.fault == Fault::None && problem.live_rows() > problem.rows;
  control.all_serial =
      problem.serial || too_many || (control.fault == Fault::None && problem.live_rows() == 0);
  if (too_many) report.handover = Handover::TooManyRows;
  if (too_many && problem.needs_room) control.fault = Fault::TooManyRows;
  control.ticket = control.all_serial ? kNoTiles : 0;
  *problem.report = report;
  *problem.control = control;
  if (control.fault != Fault::None) stop_run(problem, control.fault);
}

/// The same after a rehearsal. If a seam failed in that, the repair writes the outputs instead.
inline void resume_run(const Problem& problem) {
  Control& control = *problem.control;
  const bool scans = control.fault == Fault::None && !control.all_serial && !control.needs_repair();
  control.ticket = scans ? 0 : kNoTiles;
}

/// A loop that runs alone has no control, and segments that cannot be wrong.
inline bool has_fault(const Problem& problem) {
  return problem.control != nullptr && problem.control->fault != Fault::None;
}

/// Whether the plain loop has any rows to run, once the scan is over.
inline bool loop_has_rows(const Problem& problem) {
  return problem.control->fault == Fault::None && problem.all_serial();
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
