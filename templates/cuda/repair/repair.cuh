// Mends a run whose seams have failed, tile by tile. docs/repair.md has the phases.
#pragma once

#include "templates/common/seams.hpp"
#include "templates/cuda/finish.cuh"
#include "templates/cuda/repair/phases.cuh"
#include "templates/cuda/repair/rerun.cuh"
#include "templates/cuda/repair/trail.cuh"

namespace scanjit::kernel {

/// Every thread of the grid has one.
template <class Op, class Shape>
class Repairer {
 public:
  explicit Repairer(const Run<Op>& run)
      : run_(run),
        problem_(run.problem),
        control_(*problem_.control),
        tiles_(Geometry::count(problem_)),
        abandoned_(control_.abandoned),
        dense_(!Op::kGuesses && control_.failed_warps > many_warps(problem_, Shape::kWarps)) {}

  void run() const {
    if (thread_index() == 0) block_shared<typename Rerun<Op, Shape>::Shared>().copies.begin();
    run_phases(
        control_.repair, uint32_t(tiles_),
        [&](const Phase& phase, int64_t tile) { visit(phase, tile); },
        [&](const Phase& phase) { return plan(phase); });
  }

 private:
  using Kind = Phase::Kind;
  using Geometry = typename Tile<Op, Shape>::Geometry;

  // A tile cannot write in place, or know where its kept rows go, until every state is right.
  [[nodiscard]] bool defers_writing() const { return Op::kKeeps || problem_.rehearsed; }
  [[nodiscard]] Record<Op>& record(int64_t tile) const { return record_of<Op>(problem_, tile); }

  void visit(const Phase& phase, int64_t tile) const {
    const Kind kind = phase.kind;
    if (kind == Kind::Survey) survey(tile);
    if (thread_index() == 0 && (kind == Kind::Write || (kind == Kind::Survey && dense_)))
      read_ahead(tile);
    const bool follows = kind == Kind::Walk || kind == Kind::Predict;
    const int64_t end = follows ? end_of_trail(phase, tile) : 0;
    if (follows ? end == tile : !is_due(kind, tile)) return;

    const Manner manner{
        .guesses = kind == Kind::Survey || (kind == Kind::Write && record(tile).guessed),
        .hands = kind == Kind::Survey,
        .takes = kind == Kind::Survey && tile > 0 && has_failed(tile - 1),
        .patient = kind != Kind::Survey && kind != Kind::Retry,
        .writes = kind == Kind::Write || !defers_writing()};
#pragma unroll 1
    do {
      if (follows) tile = next_on_trail(phase, tile, end);
      if (tile >= 0) Rerun<Op, Shape>(run_, tile, manner).run();
    } while (follows && tile >= 0);
  }

  [[nodiscard]] bool is_due(Kind kind, int64_t tile) const {
    if (kind == Kind::Survey) return dense_ && has_failed(tile);
    return kind == Kind::Write || record(tile).status != Status::Sound;
  }

  void read_ahead(int64_t tile) const {
    const int64_t later = tile + Tile<Op, Shape>::tiles_ahead();
    if (later < tiles_) Tile<Op, Shape>(run_.columns, Geometry(problem_, later)).prefetch();
  }

  [[nodiscard]] bool has_failed(int64_t tile) const {
    return abandoned_ || seams_of(tile).failed != 0;
  }

  // Its warps' seams, laid over each other.
  [[nodiscard]] Seams seams_of(int64_t tile) const {
    Seams all{};
    for (int warp = 0; warp < Shape::kWarps; ++warp) {
      all.failed |= problem_.seams[tile * Shape::kWarps + warp].failed;
      all.heads |= problem_.seams[tile * Shape::kWarps + warp].heads;
    }
    return all;
  }

  // Completes the tile's record from what the scan left.
  void survey(int64_t tile) const {
    if constexpr (Op::kKeeps) {
      if (thread_index() == 0) forget_kept<Op>(problem_, uint32_t(tile));
    }
    if (abandoned_) return;
    if (!Op::kGuesses) count_segments(tile * Shape::kWarps + warp_index());
    if (thread_index() == 0) {
      Record<Op>& own = record(tile);
      const bool failed = has_failed(tile);
      own.status = failed ? Status::Unsettled : Status::Sound;
      own.has_head = seams_of(tile).heads != 0;
      own.guessed = false;
      own.looped = kGuessedStages<Op>;
      own.serial_rows = 0;
      // A tile that follows a sound one keeps the state that enters it.
      own.leaving = failed || tile + 1 == tiles_ ? own.entering : record(tile + 1).entering;
      own.moving = differences<Op>(own.entering, own.leaving);
    }
    sync_block();
  }

  // A warp counts the segments that first fail among its chunks.
  void count_segments(int64_t warp) const {
    const Seams own = problem_.seams[warp];
    if (own.failed == 0 || (!Op::kKeyed && problem_.segments.count == 1)) return;
    bool failing = false;
#pragma unroll 1
    for (int64_t earlier = warp - 1 - lane_index();; earlier -= kLanes) {
      const Seams seams = earlier >= 0 ? problem_.seams[earlier] : Seams{0, 1};
      const int nearest = lowest_lane(ballot((seams.failed | seams.heads) != 0));
      failing = shuffle(ends_in_failure(seams), nearest);
      if (nearest < kLanes) break;
    }
    if (lane_index() == 0)
      add_to(&control_.repair.segments, op::popcount(first_failures(own, failing)));
  }

  // The tile itself, unless a trail starts there.
  [[nodiscard]] int64_t end_of_trail(const Phase& phase, int64_t tile) const {
    const bool has_head = record(tile).has_head;
    if (phase.kind == Kind::Predict) return has_head ? tiles_ : tile;
    const int64_t along = Op::kKeyed ? tile
                          : has_head ? 0
                                     : Geometry(problem_, tile).tiles_since_head();
    const int64_t within = (along + phase.shift) & (phase.reach - 1);
    return has_head || within == 0 ? lesser(tile - within + phase.reach, tiles_) : tile;
  }

  [[nodiscard]] int64_t next_on_trail(const Phase& phase, int64_t from, int64_t end) const {
    using Mode = typename Trail<Op>::Mode;
    struct Shared {
      int64_t next;
    };
    auto& [next] = block_shared<Shared>();
    if (warp_index() == 0) {
      // The last walk takes no chances, so that it is sure to end the repair.
      const Mode mode = phase.kind == Kind::Predict    ? Mode::Guesses
                        : phase.reach == kWholeSegment ? Mode::Runs
                                                       : Mode::Predicts;
      next = Trail<Op>(run_, mode).follow(from, end);
    }
    sync_block();
    return next;
  }

  [[nodiscard]] Phase plan(const Phase& phase) const {
    if (phase.kind == Kind::Write || control_.fault != Fault::None) return {Kind::Done};
    if (phase.kind != Kind::Predict && conclude())
      return {defers_writing() ? Kind::Write : Kind::Done};
    return next_phase(phase, tiles_, Op::Levels::kSize, dense_);
  }

  // Says whether the run is right, and if so reports on the repair.
  [[nodiscard]] bool conclude() const {
    bool wrong = false;
    uint64_t rows = 0;
    // Enough loads to wait for together.
    constexpr int kUnrolled = lesser<int>(divide_up<int>(128, sizeof(typename Op::State)), 8);
#pragma unroll kUnrolled
    for (int64_t tile = thread_index(); tile < tiles_; tile += Shape::kThreads) {
      const Record<Op>& own = record(tile);
      const Stages broken =
          differences<Op>(record(greater<int64_t>(tile - 1, 0)).leaving, own.entering);
      wrong |= (own.status != Status::Sound) | (tile > 0 && broken != 0);
      rows += own.serial_rows;
    }
    if (any_in_block(wrong)) return false;
    Repair& repair = control_.repair;
    add_to(&repair.serial_rows, rows);
    sync_block();
    if (thread_index() != 0) return true;
    fence();
    const bool all = abandoned_ || (!Op::kKeyed && problem_.segments.count == 1);
    if (!Op::kGuesses) problem_.report->repaired = all ? problem_.live_segments() : repair.segments;
    problem_.report->serial_rows = repair.serial_rows;
    return true;
  }

  const Run<Op>& run_;
  const Problem& problem_;
  Control& control_;
  const int64_t tiles_;
  const bool abandoned_;
  const bool dense_;  // Whether so many seams failed that the first thing to try is guessing.
};

/// The last kernel of a scan whose seams can fail. It usually finds nothing to mend.
template <ReplayedOperator Op, class Shape>
void repair_run(const Run<Op>& run) {
  const Control& control = *run.problem.control;
  if (control.fault == Fault::None && !run.problem.all_serial()) {
    if (control.needs_repair()) Repairer<Op, Shape>(run).run();
  }
  if (control.fault == Fault::None) close_run(run);
}

}  // namespace scanjit::kernel
