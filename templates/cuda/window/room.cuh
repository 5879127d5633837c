// What a block keeps in shared memory while it runs a tile of windows.
#pragma once

#include "templates/cuda/window/middles.cuh"

namespace scanjit::kernel {

template <class Op, class Shape>
struct WindowRoom {
  using Rows = RowChunks<Op, Shape::kChunkRows, Shape::kThreads>;

  Rows own;
  /// Each gives way to the next.
  union {
    Rows starts;
    Chunks<typename Op::State, typename Op::StateFields, Shape::kChunkRows, Shape::kThreads> states;
    Chunks<typename Op::Output, typename Op::OutputFields, Shape::kChunkRows, Shape::kThreads>
        outputs;
  };
  Middles<Op, Shape> middles;
  int unreached[Shape::kThreads / kLanes];  ///< Each warp's first row whose start is not staged.

  static WindowRoom& of_block() { return *reinterpret_cast<WindowRoom*>(dynamic_shared()); }
};

/// Sets some of a thread's outputs by the loop. `doubted` has a bit for each of its rows from
/// `first`, which are in the segment of `rows`. Neighbours that share a start share the loop.
template <class Shape, class Op>
void loop_doubted(const Run<Op>& run, const SegmentRows<Op>& rows, int64_t first,
                  uint32_t doubted) {
  typename Op::State state{};
  int64_t start = -1;
#pragma unroll 1
  for (int64_t next = 0; doubted != 0; doubted &= doubted - 1) {
    const int at = lowest_lane(doubted);
    const auto own = rows[first + at];
    if (const int64_t found = rows.start_of(first + at, own, start < 0 ? first : start);
        found != start) {
      start = found;
      next = start + 1;
      state = Op::start(rows[start], run.uniforms);
    }
    state = rows.loop(state, next, first + at);
    next = first + at + 1;
    WindowRoom<Op, Shape>::of_block().outputs.set(
        at, run_row<Op>(state, own, Known<false>{}, run.uniforms));
  }
}

}  // namespace scanjit::kernel
