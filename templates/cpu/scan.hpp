// The `scan` strategy on a CPU. A thread takes a tile that fits its cache, summarises its chunks,
// waits for the state that enters it, and replays. Tiles and chunks have fixed sizes, so the
// result does not depend on the number of threads.
#pragma once

#include "templates/common/ops.hpp"
#include "templates/common/repair.hpp"
#include "templates/cpu/tickets.hpp"

extern "C" int sched_yield();

namespace scanjit::kernel {

/// The state that leaves a tile, for one level.
template <class Level>
class Slot {
 public:
  using Part = typename Level::Part;

  Slot(const Problem& problem, int64_t tile)
      : words_(problem.slots + Level::kFirstWord * slots_per_level(problem.tiles) +
               Level::kSlotWords * tile) {}

  void publish(const Part& state) const {
    static_assert(sizeof state <= (Level::kSlotWords - 1) * sizeof *words_);
    __builtin_memcpy(words_ + 1, &state, sizeof state);
    __atomic_store_n(words_, 1, __ATOMIC_RELEASE);
  }

  [[nodiscard]] Part await() const {
    while (__atomic_load_n(words_, __ATOMIC_ACQUIRE) == 0) sched_yield();
    Part state;
    __builtin_memcpy(&state, words_ + 1, sizeof state);
    return state;
  }

 private:
  uint64_t* words_;
};

template <class Op, int kChunkRows>
class Tile {
 public:
  static constexpr int kChunks = 32;  // One word of `failed_seams`.
  static constexpr int kRows = kChunks * kChunkRows;

  Tile(const Run<Op>& run, int64_t index)
      : run_(run),
        index_(index),
        base_(index * kRows),
        size_(int(lesser<int64_t>(kRows, run.problem.rows - base_))) {}

  void scan() {
    mark_heads();
    for (int chunk = 0; chunk * kChunkRows < size_; ++chunk) edges_[chunk] = recall(chunk);
    Op::Levels::each([&]<class Level>(Level) { carry<Level>(); });
    uint32_t failed = 0;
    for (int chunk = 0; chunk * kChunkRows < size_; ++chunk)
      failed |= uint32_t{!replay(chunk)} << chunk;
    run_.problem.failed_seams[index_] = failed;
    if (failed != 0) __atomic_store_n(&run_.problem.control->seam_failed, 1, __ATOMIC_RELAXED);
  }

 private:
  using State = typename Op::State;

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
    for (int at = begin; at < end; ++at) {
      state = advance<Op>(state, run_.columns.load(base_ + at), heads_[Op::kHistory + at],
                          run_.uniforms);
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
    auto row = run_.columns.load(first);
    auto map = Level::encode(state, row, uniforms);
    for (int i = 1; i < kChunkRows; ++i) {
      state = Op::step(state, row, uniforms);
      row = run_.columns.load(first + i);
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

    const Slot<Level> slot(run_.problem, index_);
    if (unknown < chunks) slot.publish(Level::get(edges_[chunks]));
    if (index_ > 0) Level::set(edges_[0], Slot<Level>(run_.problem, index_ - 1).await());
    for (int chunk = 0; chunk < unknown; ++chunk) pass_on(chunk);
    if (unknown == chunks) slot.publish(Level::get(edges_[chunks]));
  }

  // Runs the user's step over a chunk, and says whether the seam at its end holds.
  [[nodiscard]] bool replay(int chunk) const {
    // Copies, which the stores to the outputs cannot alias.
    const Columns<Op> columns = run_.columns;
    const typename Op::Uniforms uniforms = run_.uniforms;
    const int64_t base = base_;
    const int end = lesser((chunk + 1) * kChunkRows, size_);
    State state = edges_[chunk];
    typename Op::Magnitudes magnitudes{};
    for (int at = chunk * kChunkRows; at < end; ++at) {
      const auto row = columns.load(base + at);
      magnitudes = Op::track(magnitudes, state, row, uniforms);
      state = advance<Op>(state, row, heads_[Op::kHistory + at], uniforms);
      columns.store(base + at, Op::emit(state, row, uniforms));
    }
    const bool predicted = last_head_[chunk] < 0 && end % kChunkRows == 0;
    return !predicted || Op::agrees(state, edges_[chunk + 1], magnitudes, uniforms);
  }

  const Run<Op>& run_;
  int64_t index_;
  int64_t base_;
  int size_;
  bool heads_[Op::kHistory + kRows] = {};
  int last_head_[kChunks];
  State edges_[kChunks + 1] = {};  // The state that enters each chunk.
};

template <class Op, int kChunkRows>
void scan_tiles(const Run<Op>& run) {
  for_each_ticket(run.problem, [&](int64_t index) { Tile<Op, kChunkRows>(run, index).scan(); });
}

template <class Op, int kChunkRows>
void repair_segments(const Run<Op>& run) {
  constexpr int kChunks = Tile<Op, kChunkRows>::kChunks;
  for_each_ticket(run.problem, [&](int64_t tile) {
    for (int64_t chunk = tile * kChunks; chunk < (tile + 1) * kChunks; ++chunk) {
      if (repair_chunk<Op, kChunkRows>(run, chunk))
        __atomic_fetch_add(&run.problem.report->repaired, 1, __ATOMIC_RELAXED);
    }
  });
}

}  // namespace scanjit::kernel
