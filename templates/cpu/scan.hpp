// The `scan` strategy on a CPU. A thread takes a tile that fits its cache, summarises its chunks,
// waits for the state that enters it, and replays. Tiles and chunks have fixed sizes, so the
// result does not depend on the number of threads.
#pragma once

#include "templates/common/pieces.hpp"
#include "templates/cpu/tile.hpp"
#include "templates/cpu/work_queue.hpp"

namespace scanjit::kernel {

/// Magnitudes only widen the tolerance, so they are tracked for the few seams that fail without.
template <class Op, int kChunkRows>
bool seam_holds(const Run<Op>& run, const TransposedTile<Op, kChunkRows>& staged,
                const Tile<Op, kChunkRows>& tile, int chunk) {
  typename Op::Magnitudes magnitudes{};
  for (bool tracked = __is_empty(typename Op::Magnitudes);; tracked = true) {
    if (Op::agrees(tile.exits.get(chunk), tile.edges.get(chunk + 1), magnitudes, run.uniforms))
      return true;
    if (tracked) return false;
    count_rows<Op>(run.problem, kChunkRows);
    auto state = tile.edges.get(chunk);
    for (const auto& rows : staged.rows) {
      magnitudes = Op::track(magnitudes, state, rows.get(chunk), run.uniforms);
      state = Op::step(state, rows.get(chunk), run.uniforms);
    }
  }
}

template <class Op, int kChunkRows>
void scan_tile(const Run<Op>& run, TransposedTile<Op, kChunkRows>& staged, const Span& span,
               auto take_next) {
  const Problem& problem = run.problem;
  const int64_t index = span.begin / staged.kRows;
  const bool last = span.end == problem.live_rows();
  staged.heads.mark(problem.segments, span);
  Tile<Op, kChunkRows> tile(run, staged, span, {problem, index, index > 0, !last});
  tile.look_ahead(take_next());
  tile.recall_known();
  Op::Levels::each([&]<class Level>(Level) { tile.template carry<Level>(); });
  tile.replay();
  if constexpr (Op::kKeeps) {
    const int64_t kept = tile.store_kept(0);
    if (last) report_kept(problem, kept);
  }
  staged.store(run, span);

  if constexpr (Op::kChecked) {
    uint32_t failed = 0;
    for (int chunk = 0; chunk < kChunks; ++chunk)
      failed |= uint32_t{!staged.heads.in(chunk) && !seam_holds(run, staged, tile, chunk)} << chunk;
    problem.failed_seams[index] = failed;
    if (failed != 0) __atomic_store_n(&problem.control->seam_failed, true, __ATOMIC_RELAXED);
  }
}

/// A thread takes each tile one turn early, so that it can fetch the rows meanwhile.
template <LanesOperator Op, int kChunkRows>
void scan_tiles(const Run<Op>& run, TransposedTile<Op, kChunkRows>& staged) {
  const Problem& problem = run.problem;
  Span next;
  const auto take_next = [&]() -> const Span& {
    const int64_t begin = int64_t{take_ticket(problem.control->ticket)} * staged.kRows;
    return next = next.moved(problem.segments, begin,
                             lesser(begin + staged.kRows, problem.live_rows()));
  };
  for (take_next(); next.begin < next.end;) scan_tile(run, staged, Span(next), take_next);
}

}  // namespace scanjit::kernel
