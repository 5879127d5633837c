// The `scan` strategy on a GPU: one pass over memory, tiled by rows whatever the segments' shape.
#pragma once

#include "templates/cuda/chunk.cuh"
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
    Copies copies;
    Heads<Shape> heads;
    uint32_t ticket;
  };
  Shared& shared = block_shared<Shared>();

  // Tiles go by ticket, not by block index, so every tile that this one waits for is running.
  // The two are close, though, so memory need not wait for the ticket.
  if (thread_index() == 0) {
    Tile<Op, Shape>(run, block_index()).prefetch();
    shared.copies.begin();
    shared.ticket = fetch_increment(&problem.control->ticket);
  }
  shared.heads.clear();
  sync_block();
  const int64_t index = shared.ticket;
  if (index >= problem.tiles) return;

  const Tile<Op, Shape> tile(run, index);
  tile.load(shared.copies);
  shared.heads.mark(problem, index, tile.base());
  shared.copies.await();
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
  tile.store();

  if constexpr (Op::kChecked) {
    const uint32_t failed = ballot(!agrees && !chunk.has_head() && chunk.end() <= tile.size());
    uint32_t& word = problem.failed_seams[index * Shape::kWarps + warp_index()];
    if (lane_index() == 0) word = failed;
    if (lane_index() == 0 && failed != 0) problem.control->seam_failed = 1;
  }
  Copies::end();
}

}  // namespace scanjit::kernel
