// One thread's consecutive rows of a tile: it summarises them for each level, then replays them.
#pragma once

#include "templates/common/ends.hpp"
#include "templates/common/row.hpp"
#include "templates/cuda/warp.cuh"

namespace scanjit::kernel {

template <class Op, class Shape>
class Chunk {
 public:
  using State = typename Op::State;
  using Row = typename Op::Row;
  using Rows = typename Shape::template Rows<Op>;

  /// What a pass over the chunk ended in.
  struct Passed {
    State state;
    typename Op::Magnitudes magnitudes;
    uint64_t kept;  ///< A bit for each row.
    bool lifts;
  };

  /// `heads` has a bit for each of the rows.
  Chunk(const Rows& rows, uint64_t heads, const typename Op::Uniforms& uniforms)
      : rows_(rows), heads_(heads), uniforms_(uniforms) {}

  /// A state that is right in its clocks, and in its delays, which follow from the rows just before
  /// the chunk. Its segment has had `rows` rows. If those are few, their head sets the clocks.
  template <class IsHead>
  [[nodiscard]] State recall(IsHead is_head, int rows) const {
    State state{};
    Op::set_clocks(state, rows - Op::kHistory, row_at(0), uniforms_);
    for (int at = -Op::kHistory; at < 0; ++at)
      state = advance<Op>(state, row_at(at), is_head(at), uniforms_);
    return state;
  }

  /// Stages the derived columns, from the state that was recalled. All that follows reads them.
  void derive(State state) const {
    if constexpr (Op::Derived::kSize > 0) {
      Row rows[kBatch];
      walk(0, [&](uint32_t at, const Row& row, bool head) {
        rows[at % kBatch] = kernel::derive<Op>(state, row, head, uniforms_);
        state = advance<Op>(state, row, head, uniforms_);
        if (at % kBatch == kBatch - 1) rows_.write_derived(at + 1 - kBatch, rows);
      });
    }
  }

  [[nodiscard]] uint64_t heads() const { return heads_; }
  [[nodiscard]] const typename Op::Uniforms& uniforms() const { return uniforms_; }

  /// The state that leaves a chunk that has a head.
  [[nodiscard]] State from_last_head() const {
    uint32_t at = 63 - uint32_t(op::countl_zero(heads_));
    State state = Op::start(row_at(at), uniforms_);
#pragma unroll 1
    while (++at % kBatch != 0) state = Op::step(state, row_at(at), uniforms_);
    walk(at, [&](uint32_t, const Row& row, bool) { state = Op::step(state, row, uniforms_); });
    return state;
  }

  /// The state that leaves a chunk that has no head. A repair may have nothing to do but wait for
  /// this, and a loop around a short step would double that wait.
  [[nodiscard]] State follow(State state) const {
    constexpr int kUnrolled = Op::kShortStep ? Shape::kChunkRows / kBatch : 1;
    walk<kUnrolled>(0, [&](uint32_t at, const Row& row, bool) {
      if (Op::kShortStep && at % kBatch == 0) cut_chain(state);
      state = Op::step(state, row, uniforms_);
    });
    return state;
  }

  /// The same, with what the seam check needs.
  [[nodiscard]] Passed probe(const State& entering) const {
    Passed passed{entering};
#pragma unroll 1
    for (int at = 0; at < Shape::kChunkRows; ++at) {
      const Row row = row_at(at);
      passed.magnitudes = Op::track(passed.magnitudes, passed.state, row, uniforms_);
      passed.state = Op::step(passed.state, row, uniforms_);
    }
    return passed;
  }

  /// A state that suits the chunk's first row.
  [[nodiscard]] State guess() const { return Op::start(row_at(0), uniforms_); }

  /// `leaving` is the state after the chunk, if it has a head.
  template <class Level>
  [[nodiscard]] Summary<Level> summary(const State& entering, const State& leaving) const {
    Summary<Level> own{{}, Level::get(leaving), heads_ != 0};
    if (heads_ == 0) own.map = summarise<Level>(entering);
    return own;
  }

  /// Runs the user's step from `state`, and writes the outputs.
  [[nodiscard]] Passed replay(State state) const {
    typename Op::Magnitudes magnitudes{};
    typename Op::Output outputs[kBatch];
    uint64_t kept = 0;
    uint32_t kept_in_batch = 0;
    bool lifts = false;
    const auto step = [&](const State& before, const Row& row, const auto& uniforms) {
      State after;
      Op::step_and_track(after, magnitudes, before, typename Op::Magnitudes(magnitudes), row,
                         uniforms);
      return after;
    };
    walk(0, [&](uint32_t at, const Row& row, bool head) {
      const uint32_t i = at % kBatch;
      lifts |= Op::lifts(row, uniforms_);
      outputs[i] = run_row<Op>(state, row, head, uniforms_, step);
      if constexpr (Op::kKeeps)
        kept_in_batch = (i == 0 ? 0 : kept_in_batch) | static_cast<uint32_t>(outputs[i].kept) << i;
      if (i == kBatch - 1) {
        rows_.write(at - i, outputs);
        kept |= uint64_t{kept_in_batch} << (at - i);
      }
    });
    return {state, magnitudes, kept, lifts};
  }

 private:
  static constexpr int kBatch = Shape::kBatch;

  [[nodiscard]] Row row_at(int at) const {
    Row row[1];
    rows_.read(at, row);
    return row[0];
  }

  // The map of a chunk that has no head. `state` enters it, and is right in its delays and in the
  // earlier levels. The compiler drops the parts of each step that the map does not depend on.
  template <class Level>
  [[nodiscard]] typename Level::Map summarise(State state) const {
    typename Level::Map map{};
    walk(0, [&](uint32_t at, const Row& row, bool) {
      map = at == 0 ? Level::encode(state, row, uniforms_)
                    : Level::extend(map, state, row, uniforms_);
      state = Op::step(state, row, uniforms_);
    });
    Level::finish(map, uniforms_);
    return map;
  }

  // Only a batch is unrolled, because compile time grows with every copy of the operator.
  template <int kUnrolled = 1, class Visit>
  void walk(int from, Visit visit) const {
#pragma unroll kUnrolled
    for (uint32_t batch = from / kBatch; batch < Shape::kChunkRows / kBatch; ++batch) {
      Row rows[kBatch];
      rows_.read(batch * kBatch, rows);
      const auto heads = uint32_t(heads_ >> batch * kBatch);
#pragma unroll
      for (uint32_t i = 0; i < kBatch; ++i)
        visit(batch * kBatch + i, rows[i], (heads >> i & 1) != 0);
    }
  }

  Rows rows_;
  uint64_t heads_;
  const typename Op::Uniforms& uniforms_;
};

}  // namespace scanjit::kernel
