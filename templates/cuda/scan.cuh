// The `scan` and `speculative` strategies on a GPU: one pass over memory, tiled by rows whatever
// the segments' shape.
#pragma once

#include "templates/cuda/carry.cuh"
#include "templates/cuda/chunk.cuh"
#include "templates/cuda/compact.cuh"
#include "templates/cuda/speculate.cuh"

namespace scanjit::kernel {

template <ScanOperator Op, class Shape>
void scan_tile(const Run<Op>& run) {
  using Geometry = typename Tile<Op, Shape>::Geometry;
  constexpr bool kSpan = Geometry::kIsSpan;
  const Problem& problem = run.problem;
  if (problem.has_short_segments()) return;
  struct Shared {
    Copies copies;
    Heads<Shape> heads;
    uint32_t ticket;
  };
  Shared& shared = block_shared<Shared>();

  // Tiles go by ticket, not by block index, so every tile that this one waits for is running.
  // The two are close, though, so a prefetch need not wait for the ticket.
  if (thread_index() == 0) {
    if constexpr (kSpan) {
      const int64_t later = lesser(block_index() + Tile<Op, Shape>::tiles_ahead(), problem.tiles);
      Tile<Op, Shape>(run.columns, Geometry(problem, later)).prefetch();
      prefetch(problem.first_segment + later);
    }
    shared.copies.begin();
    shared.ticket = fetch_increment(&problem.control->ticket);
  }
  if constexpr (kSpan) shared.heads.clear();
  sync_block();
  const Geometry geometry(problem, shared.ticket);
  if (shared.ticket >= kNoTiles || !geometry.exists()) return;

  if (warp_index() % Geometry::kTileWarps == Geometry::kTileWarps - 1) {
    Op::Levels::each(
        [&]<class Level>(Level) { Descriptor<Level>::prefetch_for(problem, geometry.tile()); });
    if constexpr (Op::kKeeps) Descriptor<KeptLevel<Op>>::prefetch_for(problem, geometry.tile());
  }
  const Tile<Op, Shape> tile(run.columns, geometry);
  tile.load(shared.copies);
  if constexpr (kSpan && !Op::kKeyed) shared.heads.mark(problem, geometry.tile(), geometry.base());
  shared.copies.await();
  sync_block();
  if constexpr (Op::kKeyed) {
    shared.heads.template find<Op>(problem, Tile<Op, Shape>::rows(typename Op::Key{}),
                                   geometry.base(), geometry.size());
    sync_block();
  }

  uint64_t heads = 0;
  if constexpr (kSpan) {
    heads = shared.heads.of_chunk(geometry.chunk_first());
  } else {
    heads = geometry.starts_segments() && lane_index() == 0;
  }
  const Chunk<Op, Shape> chunk(geometry.chunk_first(), heads, run.uniforms);
  typename Op::State entering = chunk.recall(shared.heads);
  // A head settles every level at once.
  typename Op::State leaving{};
  if (heads != 0) leaving = chunk.from_last_head();
  Op::Levels::each([&]<class Level>(Level) {
    const auto edges = [&] {
      if constexpr (Level::kGuessed) {
        return Speculation<Op, Shape, Level>(problem, geometry, chunk, entering)
            .find_edges(heads, Level::get(leaving));
      } else {
        Summary<Level> own{{}, Level::get(leaving), heads != 0};
        if (heads == 0) own.map = chunk.template summarise<Level>(entering);
        return carry<Level, Geometry::kTileWarps>(own, (heads & 1) != 0, problem, geometry.tile(),
                                                  run.uniforms);
      }
    }();
    Level::set(entering, edges.entering);
    Level::set(leaving, edges.leaving);
  });
  // Outputs overwrite rows that the next thread recalls. A level's barriers would do for this.
  if constexpr (Op::Levels::kSize == 0) sync_block();

  const auto [agrees, kept] = chunk.replay(entering, leaving);
  tile.store();
  if constexpr (Op::kKeeps)
    store_kept(run, geometry, kept & ((uint64_t{1} << geometry.chunk_rows()) - 1));

  const bool fails = !agrees && heads == 0 && geometry.chunk_rows() == Shape::kChunkRows;
  if constexpr (Op::kGuesses) {
    record_guess(problem, geometry, entering, fails);
  } else if constexpr (Op::kChecked) {
    const uint32_t failed = ballot(fails);
    uint32_t& word = problem.failed_seams[geometry.tile() * Geometry::kTileWarps +
                                          warp_index() % Geometry::kTileWarps];
    if (lane_index() == 0) word = failed;
    if (lane_index() == 0 && failed != 0) problem.control->seam_failed = true;
  }
  Copies::end();
}

}  // namespace scanjit::kernel
