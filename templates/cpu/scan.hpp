// The `scan` strategy on a CPU. A thread takes a tile that fits its cache, summarises its chunks,
// waits for the state that enters it, and replays. Tiles and chunks have fixed sizes, so the
// result does not depend on the number of threads.
#pragma once

#include "templates/common/pieces.hpp"
#include "templates/cpu/slot.hpp"
#include "templates/cpu/team.hpp"

namespace scanjit::kernel {

template <class Op, int kChunkRows>
class Tile {
 public:
  static constexpr int kChunks = 32;  // One word of `failed_seams`.
  static constexpr int kRows = kChunks * kChunkRows;

  Tile(const Run<Op>& run, int64_t index)
      : run_(run),
        index_(index),
        base_(index * kRows),
        size_(int(lesser<int64_t>(kRows, run.problem.live_rows() - base_))),
        first_segment_(run.problem.first_from(base_)) {}

  void scan() {
    mark_heads();
    for (int chunk = 0; chunk * kChunkRows < size_; ++chunk) edges_[chunk] = recall(chunk);
    Op::Levels::each([&]<class Level>(Level) { carry<Level>(); });
    if constexpr (Op::kKeeps) rank_rows();
    uint32_t failed = 0;
    for (int chunk = 0; chunk * kChunkRows < size_; ++chunk)
      failed |= uint32_t{!replay(chunk)} << chunk;
    run_.problem.failed_seams[index_] = failed;
    if (failed != 0) __atomic_store_n(&run_.problem.control->seam_failed, true, __ATOMIC_RELAXED);
  }

 private:
  using State = typename Op::State;

  [[nodiscard]] typename Op::Cursor cursor() const { return {run_.problem, first_segment_ - 1}; }

  void mark_heads() {
    const Segments& segments = run_.problem.segments;
    for (int& row : last_head_) row = -1;
    for (int64_t segment = segments.first_from(base_ - Op::kHistory);
         segments.offset(segment) < base_ + size_; ++segment) {
      const int row = int(segments.offset(segment) - base_);
      heads_[Op::kHistory + row] = true;
      if (row >= 0) last_head_[row / kChunkRows] = row;
    }
  }

  [[nodiscard]] State walk(State state, int begin, int end) const {
    auto rows = cursor();
    for (int at = begin; at < end; ++at) {
      state = advance<Op>(state, run_.columns.load(rows.seek(base_ + at)),
                          heads_[Op::kHistory + at], run_.uniforms);
    }
    return state;
  }

  // A state that is right in its delays, which follow from the rows just before the chunk.
  [[nodiscard]] State recall(int chunk) const {
    const int first = chunk * kChunkRows;
    return walk({}, int(greater<int64_t>(first - Op::kHistory, -base_)), first);
  }

  template <class Level>
  [[nodiscard]] typename Level::Map summarise(int chunk) const {
    const auto& uniforms = run_.uniforms;
    const int64_t first = base_ + chunk * kChunkRows;
    State state = edges_[chunk];
    auto rows = cursor();
    auto row = run_.columns.load(rows.seek(first));
    auto map = Level::encode(state, row, uniforms);
    for (int i = 1; i < kChunkRows; ++i) {
      state = Op::step(state, row, uniforms);
      row = run_.columns.load(rows.seek(first + i));
      map = Level::extend(map, state, row, uniforms);
    }
    Level::finish(map, uniforms);
    return map;
  }

  // Fills in one level's part of `edges_`. What follows a head does not wait for earlier tiles.
  template <class Level>
  void carry() {
    const int chunks = size_ / kChunkRows;
    typename Level::Map maps[kChunks];
    const auto pass_on = [&](int chunk) {
      Level::set(edges_[chunk + 1],
                 Level::decode(maps[chunk], Level::get(edges_[chunk]), run_.uniforms));
    };

    int unknown = 0;
    for (int chunk = 0; chunk < chunks; ++chunk) {
      if (last_head_[chunk] >= 0) {
        Level::set(edges_[chunk + 1],
                   Level::get(walk({}, last_head_[chunk], (chunk + 1) * kChunkRows)));
        continue;
      }
      maps[chunk] = summarise<Level>(chunk);
      if (chunk == unknown) {
        ++unknown;
      } else {
        pass_on(chunk);
      }
    }

    using Carried = Slot<typename Level::Part, Level::kFirstWord, Level::kSlotWords>;
    const Carried slot(run_.problem, index_);
    if (unknown < chunks) slot.publish(Level::get(edges_[chunks]));
    if (index_ > 0) Level::set(edges_[0], Carried(run_.problem, index_ - 1).await());
    for (int chunk = 0; chunk < unknown; ++chunk) pass_on(chunk);
    if (unknown == chunks) slot.publish(Level::get(edges_[chunks]));
  }

  // Finds where the tile's kept rows go, which takes a replay of its own.
  void rank_rows() {
    const Problem& problem = run_.problem;
    int ranks[kRows + 1] = {};
    auto rows = cursor();
    State state{};
    for (int at = 0; at < size_; ++at) {
      if (at % kChunkRows == 0) state = edges_[at / kChunkRows];
      const auto row = run_.columns.load(rows.seek(base_ + at));
      ranks[at + 1] =
          ranks[at] + run_row<Op>(state, row, heads_[Op::kHistory + at], run_.uniforms).kept;
    }
    using Kept = Slot<int64_t, Op::kSlotWords, kKeptSlotWords>;
    kept_ = index_ > 0 ? Kept(problem, index_ - 1).await() : 0;
    Kept(problem, index_).publish(kept_ + ranks[size_]);
    if (base_ + size_ == problem.live_rows()) report_kept(problem, kept_ + ranks[size_]);
    const int64_t end = problem.kept_offsets != nullptr ? problem.first_from(base_ + size_) : 0;
    for (int64_t segment = first_segment_; segment < end; ++segment) {
      problem.kept_offsets[segment] = kept_ + ranks[problem.segments.offset(segment) - base_];
    }
  }

  // Runs the user's step over a chunk, and says whether the seam at its end holds.
  [[nodiscard]] bool replay(int chunk) {
    // Copies, which the stores to the outputs cannot alias.
    const Columns<Op> columns = run_.columns;
    const typename Op::Uniforms uniforms = run_.uniforms;
    const int64_t base = base_;
    const int end = lesser((chunk + 1) * kChunkRows, size_);
    State state = edges_[chunk];
    typename Op::Magnitudes magnitudes{};
    auto rows = cursor();
    for (int at = chunk * kChunkRows; at < end; ++at) {
      Place place = rows.seek(base + at);
      const auto row = columns.load(place);
      magnitudes = Op::track(magnitudes, state, row, uniforms);
      const auto output = run_row<Op>(state, row, heads_[Op::kHistory + at], uniforms);
      if constexpr (Op::kKeeps) {
        place.output = kept_;
        kept_ += output.kept;
        columns.store(place, output, output.kept);
      } else {
        columns.store(place, output);
      }
    }
    const bool predicted = last_head_[chunk] < 0 && end % kChunkRows == 0;
    return !predicted || Op::agrees(state, edges_[chunk + 1], magnitudes, uniforms);
  }

  const Run<Op>& run_;
  int64_t index_;
  int64_t base_;
  int size_;
  int64_t first_segment_;
  int64_t kept_ = 0;  // Rows kept before the one being replayed.
  bool heads_[Op::kHistory + kRows] = {};
  int last_head_[kChunks];
  State edges_[kChunks + 1] = {};  // The state that enters each chunk.
};

template <class Op, int kChunkRows>
void scan_tiles(const Run<Op>& run) {
  const int64_t tiles = divide_up<int64_t>(run.problem.live_rows(), Tile<Op, kChunkRows>::kRows);
  Team(run.problem)
      .for_each(tiles, [&](int64_t index) { Tile<Op, kChunkRows>(run, index).scan(); }, 1);
}

}  // namespace scanjit::kernel
