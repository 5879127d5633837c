// Checks the seams of a tile that has been replayed, and runs again the chunks after one that
// fails.
#pragma once

#include "templates/cpu/tile.hpp"

namespace scanjit::kernel {

/// What a repair knows of a tile.
template <class Op>
struct Record {
  typename Op::State entering;
  typename Op::State leaving;
  uint32_t serial_rows;
  uint8_t streak;  ///< How many tiles in a row had failed before it, up to a limit.
  bool failed;
  bool sound;  ///< Whether `entering` leads to its outputs and to `leaving`.
  bool has_head;

  void count_serial_rows(const Problem& problem, uint32_t rows) {
    __atomic_fetch_add(&problem.report->serial_rows, uint64_t{rows} - serial_rows,
                       __ATOMIC_RELAXED);
    serial_rows = rows;
  }
};

template <class Op>
Record<Op>& record_of(const Problem& problem, int64_t tile) {
  static_assert(sizeof(Record<Op>) <= 3 * sizeof(typename Op::State) + kRecordBytes);
  return static_cast<Record<Op>*>(problem.records)[tile];
}

template <class Op, int kChunkRows>
class SeamCheck {
 public:
  SeamCheck(const Run<Op>& run, const TransposedTile<Op, kChunkRows>& staged,
            Tile<Op, kChunkRows>& tile, int64_t index)
      : run_(run), staged_(staged), tile_(tile), index_(index) {
    for (int chunk = 0; chunk < kChunks; ++chunk) {
      if (staged.heads.in(chunk)) {
        seams_.heads |= 1U << chunk;
      } else {
        check(chunk);
      }
    }
  }

  /// In a scan. A tile with a head is mended at once, so that what leaves it stands. Any other may
  /// have failed only because of what entered it.
  void report() {
    const Problem& problem = run_.problem;
    Control& control = *problem.control;
    problem.seams[index_] = seams_;
    record() = {.entering = tile_.edges.get(0),
                .leaving = tile_.edges.get(kChunks),
                .sound = seams_.failed == 0,
                .has_head = seams_.heads != 0};
    if (seams_.failed != 0) raise(harms_ ? control.seam_failed : control.seam_doubted);
    if (seams_.failed != 0 && seams_.heads != 0) mend();
    if (!__atomic_load_n(&control.lifted, __ATOMIC_RELAXED) && lifts()) raise(control.lifted);
  }

  /// From each failed seam, the step goes on until it joins the maps' states or meets a head.
  [[gnu::noinline]] void mend() {
    uint32_t rows = 0;
    bool looping = false;
    typename Op::State state{};
    for (int chunk = 0; chunk < kChunks; ++chunk) {
      if (looping && !Op::same(state, tile_.edges.get(chunk))) {
        tile_.edges.set(chunk, state);
        looping = tile_.run_again(chunk);
        rows += kChunkRows;
      } else {
        looping = (seams_.failed >> chunk & 1) != 0;
        rows += looping ? kChunkRows : 0;
      }
      state = tile_.exits.get(chunk);
    }
    if (run_.problem.phase.kind == Phase::Kind::Write) return;
    record().leaving = looping ? state : tile_.edges.get(kChunks);
    record().failed = seams_.failed != 0;
    record().sound = true;
    record().count_serial_rows(run_.problem, rows);
  }

 private:
  static void raise(bool& flag) { __atomic_store_n(&flag, true, __ATOMIC_RELAXED); }
  [[nodiscard]] Record<Op>& record() const { return record_of<Op>(run_.problem, index_); }

  // Magnitudes only widen the tolerance, so they are tracked for the few seams that fail without.
  // Straight after a failure that needs a repair, they are not worth finding.
  void check(int chunk) {
    const bool is_spoilt = harms_ && (seams_.failed << 1 >> chunk & 1) != 0;
    const auto actual = tile_.exits.get(chunk);
    const auto predicted = tile_.edges.get(chunk + 1);
    typename Op::Magnitudes magnitudes{};
    for (bool tracked = __is_empty(typename Op::Magnitudes) || is_spoilt;; tracked = true) {
      if (Op::agrees(actual, predicted, magnitudes, run_.uniforms)) return;
      if (tracked) break;
      magnitudes = tile_.magnitudes(chunk);
    }
    seams_.failed |= 1U << chunk;
    harms_ |= !Op::harmless(actual, predicted, magnitudes, run_.uniforms);
  }

  [[nodiscard]] bool lifts() const {
    const typename Op::Uniforms uniforms = run_.uniforms;
    uint32_t count = 0;
    for (const auto& rows : staged_.rows) {
      for (int chunk = 0; chunk < kChunks; ++chunk) count += Op::lifts(rows.get(chunk), uniforms);
    }
    return count > 0;
  }

  const Run<Op>& run_;
  const TransposedTile<Op, kChunkRows>& staged_;
  Tile<Op, kChunkRows>& tile_;
  int64_t index_;
  Seams seams_{};
  bool harms_ = false;
};

}  // namespace scanjit::kernel
