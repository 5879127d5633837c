// The `scan` strategy on a CPU. A thread takes a tile that fits its cache, summarises its chunks,
// waits for the state that enters it, and replays. Tiles and chunks have fixed sizes, so the
// result does not depend on the number of threads.
#pragma once

#include "templates/common/ends.hpp"
#include "templates/cpu/seams.hpp"
#include "templates/cpu/work_queue.hpp"

namespace scanjit::kernel {

/// Where a tile gets the state that enters it.
enum class From : bool { TileBefore, Record };

/// `next` is what this thread will work on afterwards.
template <From kFrom, class Op, int kChunkRows>
[[gnu::noinline]] void scan_tile(const Run<Op>& run, TransposedTile<Op, kChunkRows>& staged,
                                 const Span& span, const Span& next) {
  const Problem& problem = run.problem;
  const int64_t index = span.begin / staged.kRows;
  const bool last = span.end == problem.live_rows();
  const Link link{problem, index, index > 0, !last};
  staged.heads.mark(problem.segments, span);
  Tile<Op, kChunkRows> tile(run, staged, span,
                            kFrom == From::TileBefore ? link : Link{problem, index, false, false});
  tile.look_ahead(next);
  tile.recall_known();
  Op::Levels::each([&]<class Level>(Level) {
    if (Op::kChecked && kFrom == From::Record)
      tile.template put<Level>(0, Level::get(record_of<Op>(problem, index).entering));
    tile.template carry<Level>();
  });
  tile.replay();
  if constexpr (Op::kChecked) {
    SeamCheck<Op, kChunkRows> check(run, staged, tile, index);
    kFrom == From::TileBefore ? check.report() : check.mend();
  }
  if constexpr (Op::kKeeps) {
    // Until a repair has found every state, nobody knows where the kept rows go.
    if (kFrom == From::Record && problem.phase.kind != Phase::Kind::Write) return;
    const int64_t kept = tile.store_kept(link, 0);
    if (last) report_kept(problem, kept);
  }
  staged.store(run, span);
}

/// A thread takes each tile one turn early, so that it can fetch the rows meanwhile.
template <From kFrom, class Op, int kChunkRows>
void scan_all(const Run<Op>& run, TransposedTile<Op, kChunkRows>& staged) {
  const Problem& problem = run.problem;
  const auto take = [&](const Span& near) {
    const int64_t begin = int64_t{take_ticket(problem.control->ticket)} * staged.kRows;
    return near.moved(problem.segments, begin, lesser(begin + staged.kRows, problem.live_rows()));
  };
  for (Span next = take({}); next.begin < next.end;) {
    const Span span = next;
    scan_tile<kFrom>(run, staged, span, next = take(span));
  }
}

template <TileOperator Op, int kChunkRows>
void scan_tiles(const Run<Op>& run, TransposedTile<Op, kChunkRows>& staged) {
  scan_all<From::TileBefore>(run, staged);
}

}  // namespace scanjit::kernel
