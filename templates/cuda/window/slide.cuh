// Windows by maps. A lane has a chunk, which is a leaf of the tree, and whose first row is its
// pivot. It goes back from there to find the state at the pivot from each row's start, and then
// forward.
#pragma once

#include "templates/common/control.hpp"
#include "templates/cuda/window/staged.cuh"

namespace scanjit::kernel {

/// One warp's work on tiles of 32 chunks.
template <class Op, int kChunkRows>
class WindowTile {
 public:
  static constexpr int kRows = kLanes * kChunkRows;

  explicit WindowTile(const Run<Op>& run) : run_(run), rows_(run), moved_(run) {}

  /// Says whether this lane's rows are in order.
  bool slide(int64_t first) {
    const int64_t total = run_.problem.live_rows();
    pivot_ = lesser(first + lane_index() * kChunkRows, total - 1);
    size_ = int(lesser<int64_t>(total - first - lane_index() * kChunkRows, kChunkRows));
    stage_rows(run_, moved_, first, room().own);
    rows_.find(pivot_);
    earliest_ = rows_.start_of(pivot_, rows_[pivot_], earliest_ + kRows);
    staged_from_ = shuffle(earliest_, 0);
    stage_rows(run_, moved_, staged_from_, room().starts);
    sync_warp();

    const bool ordered = find_starts();
    run_as_loop(run_by_maps());
    sync_warp();
#pragma unroll(Op::kMapped ? 1 : 4)
    for (int at = lane_index(); at < int(lesser<int64_t>(total - first, kRows)); at += kLanes) {
      if constexpr (Op::kMapped) moved_.find(first + at);
      moved_.store(first + at, room().slots[at].output);
    }
    sync_warp();
    return ordered;
  }

  /// An earlier row of the segment that is being worked on.
  typename Op::Row operator[](int64_t row) const {
    const auto at = uint64_t(row - staged_from_);
    return at < room().starts.kSize ? room().starts[uint32_t(at)] : rows_[row];
  }

 private:
  using Row = typename Op::Row;
  using State = typename Op::State;
  using Window = typename Op::Window;

  union Slot {
    State at_pivot;
    typename Op::Output output;
  };

  struct Room {
    Chunked<Row, kChunkRows> own;
    // The starts of measured windows lie less evenly.
    Chunked<Row, kChunkRows, kLanes + (Window::kMeasured ? 8 : 2)> starts;
    Chunked<Slot, kChunkRows> slots;
    Chunked<int64_t, kChunkRows, Window::kMeasured ? kLanes : 1> found;
  };

  static Room& room() { return block_shared<Room>(); }
  static const Row& own(int at) { return room().own.of_lane()[at]; }
  static Slot& slot(int at) { return room().slots.of_lane()[at]; }

  bool find_starts() {
    bool ordered = true;
    if constexpr (Window::kMeasured) {
      int64_t start = earliest_;
#pragma unroll 1
      for (int at = 0; at < size_; ++at) {
        const int64_t row = pivot_ + at;
        rows_.find(row);
        const bool is_head = row == rows_.begin();
        ordered &= are_in_order(run_,
                                is_head  ? own(at)
                                : at > 0 ? own(at - 1)
                                         : rows_[row - 1],
                                own(at));
        if (is_head) start = row;
        // After a gap, a search is quicker.
        const int64_t limit = lesser<int64_t>(start + kChunkRows, row);
        while (start < limit && !reaches(run_, own(at), (*this)[start])) ++start;
        if (start == limit && limit < row)
          start = greater(start, rows_.start_of(row, own(at), start));
        room().found.of_lane()[at] = start;
      }
      rows_.find(pivot_);
    }
    return ordered;
  }

  // `rows_` is at that row's segment.
  [[nodiscard]] int64_t start_of(int at) const {
    if constexpr (Window::kMeasured) return room().found.of_lane()[at];
    return rows_.start_of(pivot_ + at, own(at), 0);
  }

  void look_back(int count) {
    int64_t start = start_of(count - 1);
    const Row last = (*this)[start];
    State state = Op::start(last, run_.uniforms);
    auto map = Window::encode(last, run_.uniforms);
    if (start + 1 < pivot_) {
      const auto rest = map_of<kChunkRows>(run_, *this, start + 1, pivot_);
      state = Window::decode(rest, state, run_.uniforms);
      map = Window::compose(map, rest, run_.uniforms);
    }
#pragma unroll 1
    for (int at = count - 1; at >= 0; --at) {
      const int64_t wanted = start_of(at);
      if (wanted < start) {
        if (Window::kMeasured && wanted + 1 < start)
          map = Window::compose(map_of<kChunkRows>(run_, *this, wanted + 1, start), map,
                                run_.uniforms);
        const Row row = (*this)[start = wanted];
        state = Window::decode(map, Op::start(row, run_.uniforms), run_.uniforms);
        map = Window::compose(Window::encode(row, run_.uniforms), map, run_.uniforms);
      }
      slot(at).at_pivot = state;
    }
  }

  // Takes the rows whose windows start before the pivot. Gives a bit for each row that is left.
  uint32_t run_by_maps() {
    int count = int(lesser<int64_t>(rows_.end() - pivot_, size_));
    while (count > 0 && start_of(count - 1) >= pivot_) --count;
    uint32_t left = size_ > 0 ? lanes_below(size_) & ~lanes_below(count) : 0;
    if (count <= 0) return left;
    look_back(count);
    const auto finish = [&](int at, State state) {
      left |= uint32_t(Window::doubts(state, run_.uniforms)) << at;
      slot(at).output = run_row<Op>(state, own(at), Known<false>{}, run_.uniforms);
    };
    finish(0, slot(0).at_pivot);
    auto map = Window::encode(own(0), run_.uniforms);
#pragma unroll 1
    for (int at = 1; at < count; ++at) {
      finish(at, Window::decode(map, slot(at).at_pivot, run_.uniforms));
      map = Window::compose(map, Window::encode(own(at), run_.uniforms), run_.uniforms);
    }
    return left;
  }

  // Neighbours that share a start share the loop.
  void run_as_loop(uint32_t left) {
    State state{};
    int64_t start = -1;
#pragma unroll 1
    for (int64_t next = -1; left != 0; left &= left - 1, ++next) {
      const int at = lowest_lane(left);
      rows_.find(pivot_ + at);
      if (start_of(at) != start) {
        start = start_of(at);
        next = start + 1;
        state = Op::start(rows_[start], run_.uniforms);
      }
      state = rows_.loop(state, next, pivot_ + at);
      next = pivot_ + at;
      slot(at).output = run_row<Op>(state, own(at), next == start, run_.uniforms);
    }
  }

  const Run<Op>& run_;
  SegmentRows<Op> rows_;   // For this lane's chunk,
  SegmentRows<Op> moved_;  // and for the rows that it moves for the warp.
  int64_t pivot_ = 0;
  int size_ = 0;
  int64_t earliest_ = int64_t{1} << 62;  // The start of the pivot's own window.
  int64_t staged_from_ = 0;
};

/// A block is one warp. Each tile's starts are a good guess at those of its next.
template <WindowOperator Op, int kChunkRows>
void slide_windows(const Run<Op>& run) {
  if (has_fault(run.problem)) return;
  WindowTile<Op, kChunkRows> tile(run);
  const int64_t first = block_index() * kWindowTilesAtOnce * tile.kRows;
  const int64_t end =
      lesser<int64_t>(first + kWindowTilesAtOnce * tile.kRows, run.problem.live_rows());
  bool ordered = true;
#pragma unroll 1
  for (int64_t row = first; row < end; row += tile.kRows) ordered &= tile.slide(row);
  if (!ordered) run.problem.report->fault = Fault::Unordered;
}

}  // namespace scanjit::kernel
