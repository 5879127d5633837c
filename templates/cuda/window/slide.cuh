// Windows by maps. A block stages its tile, and the rows at which its windows start. A thread finds
// the state at the end of a chunk of those from each of its starts. For each row of its own chunk,
// it then takes such a state over the whole chunks between, and over its own rows so far.
#pragma once

#include "templates/common/control.hpp"
#include "templates/cuda/window/bridge.cuh"
#include "templates/cuda/window/even.cuh"
#include "templates/cuda/window/starts.cuh"

namespace scanjit::kernel {

/// One thread's work on a tile.
template <class Op, class Shape>
class WindowTile {
 public:
  explicit WindowTile(const Run<Op>& run)
      : run_(run),
        rows_(run),
        first_(block_index() * Shape::kTileRows),
        size_(clamped(total_rows(run) - first_, 0, Shape::kTileRows + tile_shift<Shape>(run))) {}

  /// The starts can lie further apart than the rows, and then take several turns.
  void slide() {
    const int begin = first_ > 0 ? tile_shift<Shape>(run_) : 0;
    int64_t start = first_;
#pragma unroll 1
    for (int done = begin; done < size_;) {
      start = Window::kMeasured && done == begin && run_.problem.tile_starts != nullptr
                  ? run_.problem.tile_starts[block_index()]
                  : start_of(first_ + done, start);
      const int64_t from = Shape::staged_from(start);
      stage(from, done == begin);
      if constexpr (!Window::kMeasured && Shape::kUnrolls) {
        const int64_t back = Window::width({}, run_.uniforms) - 1;
        if (done == begin && back > kRows && start == first_ + done - back &&
            rows_.end() >= first_ + size_)
          return slide_evenly<Shape>(run_, rows_, {first_, begin, size_, start});
      }
      done = take_turn(from, done);
      if (done < size_) sync_block();
    }
  }

 private:
  using Row = typename Op::Row;
  using State = typename Op::State;
  using Output = typename Op::Output;
  using Window = typename Op::Window;
  using Middle = typename Middles<Op, Shape>::Middle;
  static constexpr int kRows = Shape::kChunkRows;

  static auto& room() { return WindowRoom<Op, Shape>::of_block(); }
  static int offset() { return thread_index() * kRows; }
  static Row own(int at) { return room().own.get(at); }

  int64_t start_of(int64_t row, int64_t guess) {
    rows_.find(row);
    return rows_.start_of(row, rows_[row], guess);
  }

  // On an H100, asking for a later block's rows gained up to 7 points of a copy.
  void prefetch_ahead() const {
    constexpr int kRowsAhead = 3 << 16;
    const int64_t row = first_ + kRowsAhead + offset();
    if (Op::kMapped || row >= total_rows(run_)) return;
    Op::Inputs::each([&]<class C>(C column) {
      if (!C::kBits) prefetch(run_.columns.address(column, row));
    });
  }

  void stage(int64_t from, bool is_first_turn) const {
    const Gap<Op, Shape> gap{run_, from, first_};
    typename Window::Map kept{};
    if (gap.has_rows()) kept = gap.kept_for(block_index());
    prefetch_ahead();
    stage_rows<kRows>(run_, rows_, {&room().own, &room().starts}, {first_, from},
                      [](const Row& row) { return row; });
    if (gap.has_rows() && thread_index() == 0)
      room().middles.add_gap(is_first_turn ? kept : gap.map());
    Window::kMeasured ? sync_block() : sync_warp();
  }

  // Runs the rows from `done` on, as far as their starts are staged. Gives the next.
  int take_turn(int64_t from, int done) {
    const int lead = Shape::lead(first_, from);
    const auto starts = find_starts(from, lead);
    Row rows[kRows];
#pragma unroll
    for (int at = 0; at < kRows; ++at) rows[at] = room().starts.get(at);
    const int unreached = starts.falls_short ? offset() + starts.count : size_;
    const int in_warp = shuffle(unreached, lowest_lane(ballot(starts.falls_short)));
    if (lane_index() == 0) room().unreached[thread_index() / kLanes] = in_warp;
    sync_block();

    const int first_chunk = lead / kRows;
    auto& middles = room().middles;
    const auto of_starts = run_starts<Op, kRows>(
        [&](int at) { return rows[at]; },
        [](int at, const State& state) { room().states.set(at, state); }, run_.uniforms);
    middles.add_starts(of_starts, run_.uniforms);
    Middle middle = middles.add_own(first_chunk + thread_index(),
                                    map_of<Op, kRows>(room().own, run_.uniforms), run_.uniforms);
    sync_block();
    if (warp_index() == 0)
      middles.join_leaves(first_chunk / Shape::kLeafChunks + kWindowLeaves, run_.uniforms);
    int next = size_;
#pragma unroll
    for (const int each : room().unreached) next = lesser(next, each);
    // There is progress even on rows that are out of order. The shuffle is as in `warp_index`.
    next = shuffle(greater(next, done + 1), 0);
    const int begin = greater(done - offset(), 0);
    const int end = lesser(next - offset(), kRows);
    const bool has_maps = begin < lesser(starts.count, end);
    sync_block();

    Output outputs[kRows]{};
    const uint32_t doubted = has_maps ? run_by_maps(starts, middle, outputs) : 0;
    sync_block();
#pragma unroll
    for (int at = 0; at < kRows; ++at) room().outputs.set(at, outputs[at]);
    if (begin < end) {
      const int count = lesser(starts.count, end);
      if (doubted != 0)
        loop_doubted<Shape>(run_, rows_, first_ + offset(),
                            doubted & lanes_below(count) & ~lanes_below(begin));
      loop_in_chunk(greater(begin, count), end);
    }
    sync_warp();
    store_rows<kRows>(run_, rows_, room().outputs, first_, done, next);
    return next;
  }

  // The tile is `lead` rows after the first staged start.
  auto find_starts(int64_t from, int lead) {
    const int64_t first = first_ + lesser(offset(), size_ - 1);
    rows_.find(first);
    const int size = greater(lesser(size_ - offset(), kRows), 0);
    const bool goes_on = first > greater(rows_.begin(), from);
    const ChunkPlace chunk{lead + offset(), clamped(rows_.begin() - from, 0, Shape::kStagedRows),
                           goes_on ? clamped(rows_.end() - first, 0, size) : 0};
    if constexpr (Window::kMeasured) {
      const Row before =
          thread_index() > 0 ? room().own[offset() - 1] : rows_[greater(first - 1, rows_.begin())];
      check_order(before, size);
      return StartsByMeasure<Shape>(run_, chunk, before, room().own, room().starts);
    } else {
      const int64_t back = Window::width({}, run_.uniforms) - 1;
      const int full = clamped(first_ - from - back, -Shape::kStagedRows, Shape::kStagedRows);
      return StartsByRows<Shape>(chunk, full + offset(), clamped(back, 0, kRows));
    }
  }

  // Only a head may come before the row before it.
  void check_order(const Row& before, int size) const {
    uint32_t falls = 0;
#pragma unroll
    for (int at = 0; at < kRows; ++at)
      falls |= uint32_t(!are_in_order(run_, at > 0 ? own(at - 1) : before, own(at))) << at;
    SegmentRows<Op> rows = rows_;
#pragma unroll 1
    for (falls &= lanes_below(size); falls != 0; falls &= falls - 1) {
      const int at = lowest_lane(falls);
      rows.find(first_ + offset() + at);
      if (first_ + offset() + at > rows.begin() || !are_in_order(run_, own(at), own(at)))
        run_.problem.report->fault = Fault::Unordered;
    }
  }

  // The state before the chunk, from a start that a middle reaches back to.
  [[nodiscard]] State from_start(int start, bool is_empty,
                                 const typename Window::Map& middle) const {
    const State state = room().states[start];
    return Op::choose(is_empty, state, Window::decode(middle, state, run_.uniforms));
  }

  // Gives a bit for each row whose maps may be wrong.
  uint32_t run_by_maps(const auto& starts, Middle& middle, Output (&outputs)[kRows]) const {
    const auto chunk_after = [&](int at) { return int(uint32_t(starts[at]) / kRows) + 1; };
    room().middles.reach(middle, chunk_after(kRows - 1), run_.uniforms);
    if constexpr (Window::kMeasured) {
      State states[kRows];
#pragma unroll
      for (int at = kRows - 1; at >= 0; --at) {
        if (at < kRows - 1) room().middles.extend(middle, chunk_after(at), run_.uniforms);
        states[at] = from_start(starts[at], middle.is_empty(), middle.map);
      }
      return run_own([&](int at) { return states[at]; }, outputs);
    } else {
      // These starts lie in at most two chunks.
      Middle longer = middle;
      room().middles.extend(longer, chunk_after(0), run_.uniforms);
      const auto before = [&](int at) {
        const bool is_earlier = starts[at] < longer.from * kRows;
        return from_start(starts[at],
                          (is_earlier & longer.is_empty()) | (!is_earlier & middle.is_empty()),
                          choose(typename Window::MapFields{}, is_earlier, longer.map, middle.map));
      };
      return run_own(before, outputs);
    }
  }

  uint32_t run_own(auto before, Output (&outputs)[kRows]) const {
    uint32_t doubted = 0;
    const auto finish = [&](int at, State state) {
      if (Window::doubts(state, run_.uniforms)) doubted |= 1U << at;
      outputs[at] = run_row<Op>(state, own(at), Known<false>{}, run_.uniforms);
    };
    finish(0, before(0));
    auto map = Window::encode(own(0), run_.uniforms);
#pragma unroll
    for (int at = 1; at < kRows; ++at) {
      finish(at, Window::decode(map, before(at), run_.uniforms));
      map = Window::compose(map, Window::encode(own(at), run_.uniforms), run_.uniforms);
    }
    return doubted;
  }

  // The windows of those rows start in the chunk itself.
  void loop_in_chunk(int begin, int end) {
    const int64_t first = first_ + offset();
    State state{};
    int start = 0;
    int next = 0;
#pragma unroll 1
    for (int at = begin; at < end; ++at) {
      rows_.find(first + at);
      int own_start = int(greater<int64_t>(rows_.begin() - first, start));
      if constexpr (Window::kMeasured) {
        while (own_start < at && !reaches(run_, own(at), own(own_start))) ++own_start;
      } else {
        own_start =
            int(greater<int64_t>(at + 1 - Window::width(own(at), run_.uniforms), own_start));
      }
      if (at == begin || own_start != start) {
        start = own_start;
        next = start + 1;
        state = Op::start(own(start), run_.uniforms);
      }
#pragma unroll 1
      for (; next < at; ++next) state = Op::step(state, own(next), run_.uniforms);
      next = at + 1;
      room().outputs.set(at, run_row<Op>(state, own(at), at == start, run_.uniforms));
    }
  }

  const Run<Op>& run_;
  SegmentRows<Op> rows_;
  int64_t first_;
  int size_;
};

template <WindowOperator Op, class Shape, int kSharedBytes>
void slide_windows(const Run<Op>& run) {
  static_assert(sizeof(WindowRoom<Op, Shape>) <= kSharedBytes);
  if (!has_fault(run.problem)) WindowTile<Op, Shape>(run).slide();
}

}  // namespace scanjit::kernel
