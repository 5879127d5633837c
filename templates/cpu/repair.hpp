// Mends a scan whose seams have failed. A thread takes the true state through a segment's tiles,
// and scans again each one that did not start from it. What a tile gives follows from what enters
// it, so the result is the same if many threads have first done that from states that may be wrong.
#pragma once

#include "templates/cpu/loop.hpp"
#include "templates/cpu/scan.hpp"

namespace scanjit::kernel {

template <class Op, int kChunkRows>
class Repairer {
 public:
  using Staged = TransposedTile<Op, kChunkRows>;

  Repairer(const Run<Op>& run, Staged& staged)
      : run_(run),
        staged_(staged),
        problem_(run.problem),
        tiles_(divide_up<int64_t>(problem_.live_rows(), Staged::kRows)) {}

  /// Each stretch of tiles goes from the state in its first record.
  void retry() {
    constexpr int64_t kStretch = 4 * kTilesBetweenTries;
    const auto retry_stretch = [&](int64_t stretch) {
      const int64_t end = lesser((stretch + 1) * kStretch, tiles_);
      Trail trail{record(stretch * kStretch).entering};
      for (int64_t tile = stretch * kStretch; tile < end; ++tile)
        trail = record(tile).has_head ? Trail{record(tile).leaving} : cross(tile, trail);
    };
    WorkQueue(problem_).for_each(divide_up(tiles_, kStretch), retry_stretch, 1);
  }

  /// Each segment goes from the tile in which it starts.
  void walk() {
    WorkQueue(problem_).for_each(tiles_ - 1, [&](int64_t tile) {
      if (!record(tile).has_head) return;
      Trail trail{record(tile).leaving};
      while (++tile < tiles_ && !record(tile).has_head) trail = cross(tile, trail);
      if (tile < tiles_) finish(tile, trail.state);
    });
  }

 private:
  using State = typename Op::State;

  struct Trail {
    State state;
    uint8_t streak = 0;
  };

  // After this many tiles in a row have failed, only one in a few still tries its maps.
  static constexpr int kDenseStreak = 2;
  static constexpr int64_t kTilesBetweenTries = 8;

  [[nodiscard]] Record<Op>& record(int64_t tile) const { return record_of<Op>(problem_, tile); }

  [[nodiscard]] Span span_of(int64_t tile) const {
    const int64_t begin = tile * Staged::kRows;
    return Span{}.moved(problem_.segments, begin,
                        lesser(begin + Staged::kRows, problem_.live_rows()));
  }

  // For a tile with no head.
  [[gnu::noinline]] Trail cross(int64_t tile, const Trail& trail) {
    Record<Op>& own = record(tile);
    if (!own.sound || own.streak != trail.streak || !Op::same(own.entering, trail.state)) {
      own.entering = trail.state;
      own.streak = trail.streak;
      if (trail.streak < kDenseStreak || tile % kTilesBetweenTries == 0) {
        scan_tile<From::Record>(run_, staged_, span_of(tile), span_of(tile + 1));
      } else {
        own.leaving = run_loop(span_of(tile), trail.state);
        own.failed = own.sound = true;
        own.count_serial_rows(problem_, Staged::kRows);
      }
    }
    return {own.leaving, uint8_t(own.failed ? lesser(trail.streak + 1, kDenseStreak) : 0)};
  }

  // Only the rows before a tile's first head depend on what enters it.
  void finish(int64_t tile, const State& state) {
    Record<Op>& own = record(tile);
    if (Op::same(own.entering, state)) return;
    own.entering = state;
    Span span = span_of(tile);
    if (problem_.segments.offset(span.segment) == span.begin) return;
    if (Op::kKeeps || problem_.rehearsed) return;
    span.end = problem_.segments.offset(span.segment + 1);
    run_loop(span, state);
    own.count_serial_rows(problem_, lesser<uint32_t>(own.serial_rows + span.size(), Staged::kRows));
  }

  State run_loop(const Span& span, const State& state) const {
    Progress<Op> progress(state);
    run_span(run_, span, progress);
    return progress.state();
  }

  const Run<Op>& run_;
  Staged& staged_;
  const Problem& problem_;
  int64_t tiles_;
};

/// One phase. With `keep` or in place, those before `Write` are given no outputs.
template <TileOperator Op, int kChunkRows>
void repair_run(const Run<Op>& run, TransposedTile<Op, kChunkRows>& staged) {
  const Phase::Kind kind = run.problem.phase.kind;
  if (kind == Phase::Kind::Write) return scan_all<From::Record>(run, staged);
  Repairer<Op, kChunkRows> repairer(run, staged);
  kind == Phase::Kind::Retry ? repairer.retry() : repairer.walk();
}

}  // namespace scanjit::kernel
