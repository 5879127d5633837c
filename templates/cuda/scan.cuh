// The `scan` and `speculative` strategies on a GPU: one pass over memory, tiled by rows whatever
// the segments' shape.
#pragma once

#include "templates/cuda/carry.cuh"
#include "templates/cuda/compact.cuh"
#include "templates/cuda/repair/record.cuh"
#include "templates/cuda/speculate.cuh"
#include "templates/cuda/staging.cuh"

namespace scanjit::kernel {

template <ReplayedOperator Op, class Shape>
void scan_tile(const Run<Op>& run) {
  using Geometry = typename Tile<Op, Shape>::Geometry;
  constexpr bool kSpan = Geometry::kIsSpan;
  const Problem& problem = run.problem;
  if (problem.has_short_segments()) return;
  struct Shared : Staging<Op, Shape> {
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
    shared.ticket = fetch_add(&problem.control->ticket, 1);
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
  typename Op::State entering;
  const Chunk<Op, Shape> chunk = shared.load(run, geometry, &problem.control->heads, entering);
  // A head settles every level at once.
  typename Op::State leaving{};
  if (chunk.heads() != 0) leaving = chunk.from_last_head();
  Op::Levels::each([&]<class Level>(Level) {
    const Edges<Level> edges = [&] {
      if constexpr (Level::kGuessed) {
        return speculate<Level>(problem, geometry, chunk, entering, leaving);
      } else {
        return carry<Level, Geometry::kTileWarps>(chunk.template summary<Level>(entering, leaving),
                                                  (chunk.heads() & 1) != 0, problem,
                                                  geometry.tile(), run.uniforms);
      }
    }();
    Level::set(entering, edges.entering);
    Level::set(leaving, edges.leaving);
  });
  // Outputs overwrite rows that the next thread recalls. A level's barriers would do for this.
  if constexpr (Op::Levels::kSize == 0) sync_block();
  if constexpr (Op::kChecked) {
    if (thread_index() % (Geometry::kTileWarps * kLanes) == 0)
      record_of<Op>(problem, geometry.tile()).entering = entering;
  }

  const auto passed = chunk.replay(entering);
  Tile<Op, Shape>(run.columns, geometry).store();
  if constexpr (Op::kKeeps) store_kept(run, geometry, passed.kept);
  if constexpr (Op::kChecked) check_seam(run, geometry, chunk, passed, leaving);
  Copies::end();
}

}  // namespace scanjit::kernel
