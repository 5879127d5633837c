// The `scan` strategy on a GPU: one pass over memory, tiled by rows whatever the segments' shape.
#pragma once

#include "templates/common/repair.hpp"
#include "templates/cuda/chunk.cuh"
#include "templates/cuda/grid.cuh"
#include "templates/cuda/look_back.cuh"

namespace scanjit::kernel {

/// Turns each thread's summary of its chunk into the states that enter and leave that chunk.
/// The state that leaves one chunk is, bit for bit, the one that enters the next.
template <class Level, int kWarps, class Uniforms>
auto carry(const Summary<Level>& own, const Problem& problem, int64_t tile,
           const Uniforms& uniforms) {
  using Carrier = LookBack<Level, Uniforms>;
  struct Exchange {
    Summary<Level> warps[kWarps];
    typename Level::Part edges[kWarps + 1];
  };
  auto& [warps, edges] = block_shared<Exchange>();
  const int lane = lane_index();
  const int warp = warp_index();

  const Summary<Level> in_warp = scan_lanes(own, kLanes, uniforms);
  if (lane == kLanes - 1) warps[warp] = in_warp;
  sync_block();

  if (warp == 0) {
    const Summary<Level> in_tile = scan_lanes(warps[lane % kWarps], kWarps, uniforms);
    const Summary<Level> whole{shuffle(in_tile.map, kWarps - 1), shuffle(in_tile.state, kWarps - 1),
                               shuffle(in_tile.known, kWarps - 1)};
    const auto [entering, leaving] = Carrier(problem, tile, uniforms).exchange(whole);
    if (lane < kWarps - 1) edges[lane + 1] = in_tile.after(entering, uniforms);
    if (lane == 0) edges[0] = entering, edges[kWarps] = leaving;
  }
  sync_block();

  const auto leaving = lane == kLanes - 1 ? edges[warp + 1] : in_warp.after(edges[warp], uniforms);
  const auto previous = shuffle(leaving, lane - 1);
  return typename Carrier::Edges{lane == 0 ? edges[warp] : previous, leaving};
}

template <class Op, class Shape>
void scan_tile(const Run<Op>& run) {
  const Problem& problem = run.problem;
  struct Shared {
    Heads<Shape> heads;
    uint32_t ticket;
  };
  Shared& shared = block_shared<Shared>();

  // Tiles go by ticket, not by block index, so every tile that this one waits for is running.
  if (thread_index() == 0) shared.ticket = fetch_increment(&problem.control->ticket);
  shared.heads.clear();
  sync_block();
  const int64_t index = shared.ticket;
  if (index >= problem.tiles) return;

  const Tile<Op, Shape> tile(run, index);
  tile.load();
  shared.heads.mark(problem, index, tile.base());
  await_copies();
  sync_block();

  const Chunk<Op, Shape> chunk(shared.heads, run.uniforms);
  typename Op::State entering = chunk.recall(shared.heads);
  typename Op::State leaving{};
  Op::Levels::each([&]<class Level>(Level) {
    const auto edges = carry<Level, Shape::kWarps>(chunk.template summarise<Level>(entering),
                                                   problem, index, run.uniforms);
    Level::set(entering, edges.entering);
    Level::set(leaving, edges.leaving);
  });
  // Outputs overwrite rows that the next thread recalls. A level's barriers would do for this.
  if constexpr (Op::Levels::kSize == 0) sync_block();

  const bool agrees = chunk.replay(entering, leaving);
  sync_warp();
  tile.store();

  if constexpr (Op::kChecked) {
    const uint32_t failed = ballot(!agrees && !chunk.has_head() && chunk.end() <= tile.size());
    if (lane_index() == 0) problem.failed_seams[index * Shape::kWarps + warp_index()] = failed;
    if (lane_index() == 0 && failed != 0) problem.control->seam_failed = 1;
  }
}

/// Follows every checked scan, and nearly always returns at once.
template <class Op, class Shape>
void repair_segments(const Run<Op>& run) {
  const Problem& problem = run.problem;
  if (problem.control->seam_failed == 0 || problem.control->bad_offsets != 0) return;
  for_each_index(problem.rows / Shape::kChunkRows, [&](int64_t chunk) {
    if (repair_chunk<Op, Shape::kChunkRows>(run, chunk)) increment(&problem.report->repaired);
  });
}

}  // namespace scanjit::kernel
