// A tile whose windows all have one number of rows, over a chunk's. A thread's rows then have their
// starts in one chunk, and share one middle, so their states can stay in its registers.
#pragma once

#include "templates/cuda/window/room.cuh"

namespace scanjit::kernel {

struct EvenTile {
  int64_t first;
  int begin;      ///< Its rows from this one, which is in the first chunk,
  int end;        ///< up to this one are to be finished.
  int64_t start;  ///< Of the first of those.
};

/// The map of a middle and of the first `count` rows of the thread's chunk. They are not both
/// empty.
template <class Op, class Shape>
auto with_own_rows(const typename Middles<Op, Shape>::Middle& middle, int count,
                   const typename Op::Uniforms& uniforms) {
  using Window = typename Op::Window;
  if (count == 0) return middle.map;
  const auto& own = WindowRoom<Op, Shape>::of_block().own;
  auto map = Window::encode(own.get(0), uniforms);
#pragma unroll
  for (int at = 1; at < Shape::kChunkRows - 1; ++at) {
    if (at == count) break;
    map = Window::compose(map, Window::encode(own.get(at), uniforms), uniforms);
  }
  return choose(typename Window::MapFields{}, middle.is_empty(), map,
                Window::compose(middle.map, map, uniforms));
}

/// Every thread calls this, once its warp has staged the rows. `rows` is at their segment.
template <class Shape, class Op>
void slide_evenly(const Run<Op>& run, const SegmentRows<Op>& rows, const EvenTile& tile) {
  using Window = typename Op::Window;
  constexpr int kRows = Shape::kChunkRows;
  auto& room = WindowRoom<Op, Shape>::of_block();
  const auto& uniforms = run.uniforms;
  const int64_t from = Shape::staged_from(tile.start);
  const int first_chunk = Shape::lead(tile.first, from) / kRows;
  room.middles.add_starts(map_of<Op, kRows>(room.starts, uniforms), uniforms);
  auto middle = room.middles.add_own(first_chunk + thread_index(),
                                     map_of<Op, kRows>(room.own, uniforms), uniforms);
  sync_block();

  if (warp_index() == Shape::kThreads / kLanes - 1)
    room.middles.join_leaves(first_chunk / Shape::kLeafChunks + kWindowLeaves, uniforms);
  const int starts = lesser(int(tile.start - from) / kRows + thread_index(), Shape::kThreads - 1);
  typename Op::State states[kRows];
  run_starts<Op, kRows>([&](int at) { return room.starts.get(starts, at); },
                        [&](int at, const auto& state) { states[at] = state; }, uniforms);
  sync_block();

  const int first = tile.begin + thread_index() * kRows;
  if (first < tile.end) {
    room.middles.reach(middle, starts + 1, uniforms);
    auto map = with_own_rows<Op, Shape>(middle, tile.begin, uniforms);
    uint32_t doubted = 0;
#pragma unroll
    for (int at = 0; at < kRows; ++at) {
      const auto row = room.own[first + at];
      auto state = Window::decode(map, states[at], uniforms);
      if (Window::doubts(state, uniforms)) doubted |= 1U << at;
      room.outputs.set(at, run_row<Op>(state, row, Known<false>{}, uniforms));
      map = Window::compose(map, Window::encode(row, uniforms), uniforms);
    }
    if (tile.end - first < kRows) doubted &= lanes_below(tile.end - first);
    if (doubted != 0) loop_doubted<Shape>(run, rows, tile.first + first, doubted);
  }
  sync_warp();
  store_rows<kRows>(run, rows, room.outputs, tile.first + tile.begin, 0, tile.end - tile.begin);
}

}  // namespace scanjit::kernel
