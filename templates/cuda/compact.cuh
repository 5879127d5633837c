// Writes only the kept rows. Their count is one more level, which no head resets.
#pragma once

#include "templates/common/ends.hpp"
#include "templates/cuda/carry.cuh"
#include "templates/cuda/tile.cuh"

namespace scanjit::kernel {

template <class Op>
struct KeptLevel {
  using Map = uint32_t;
  using Varying = Map;
  using Part = int64_t;
  static constexpr int kFirstWord = Op::kDescriptorWords;
  static constexpr int kDescriptorWords = kKeptDescriptorWords;

  static Varying varying(Map map) { return map; }
  static Map of_tile(Varying map, const typename Op::Uniforms& /*u*/) { return map; }
  static Map of_group(Varying map, const typename Op::Uniforms& /*u*/) { return map; }
  static Map compose(Map first, Map then, const typename Op::Uniforms& /*u*/) {
    return first + then;
  }
  static Part decode(Map map, Part before, const typename Op::Uniforms& /*u*/) {
    return before + map;
  }
};

/// One thread calls this for each tile, before the kept rows are stored a second time.
template <class Op>
void forget_kept(const Problem& problem, uint32_t tile) {
  using Counts = Descriptor<KeptLevel<Op>>;
  Counts(problem, tile).clear();
  if (tile % kGroupTiles == 0) Counts::of_group(problem, tile / kGroupTiles).clear();
}

/// Every thread of the tile calls this after its replay, with a bit for each row that it keeps.
template <class Op, class Shape>
void store_kept(const Run<Op>& run, const Span<Op, Shape>& span, uint64_t kept) {
  const Problem& problem = run.problem;
  kept &= (uint64_t{1} << span.chunk_rows()) - 1;
  struct alignas(16) Chunk {
    uint64_t kept;
    int64_t before;
  };
  // One more stands for the row just past the tile.
  auto& chunks = block_shared<Chunk[Shape::kThreads + 1]>();
  const auto [before, after] = carry<KeptLevel<Op>, Shape::kWarps>(
      {uint32_t(op::popcount(kept)), 0, false}, false, problem, span.tile(), run.uniforms);
  chunks[thread_index()] = {kept, before};
  if (thread_index() == Shape::kThreads - 1) {
    chunks[Shape::kThreads] = {0, after};
    if (span.is_last()) report_kept(problem, after);
  }
  sync_block();

  const auto with_rank = [&](uint32_t row, auto use) {
    const Chunk chunk = chunks[row / Shape::kChunkRows];
    const uint64_t through = chunk.kept << (63 - row % Shape::kChunkRows);
    use(chunk.before + op::popcount(through << 1), through >> 63 != 0);
  };
  const int first = warp_index() * Shape::kWarpRows + lane_index();
#pragma unroll 4
  for (int i = 0; i < Shape::kChunkRows; ++i) {
    const int row = first + i * kLanes;
    with_rank(row, [&](int64_t rank, bool is_kept) {
      Op::Outputs::each([&]<class C>(C column) {
        if (C::kPerRow && is_kept && run.columns.wanted(column))
          *run.columns.address(column, rank) = *Tile<Op, Shape>::at(column, row);
      });
    });
  }

  if (problem.kept_offsets == nullptr) return;
  const int64_t end = problem.first_segment[span.tile() + 1];
#pragma unroll 1
  for (int64_t segment = problem.first_segment[span.tile()] + thread_index(); segment < end;
       segment += Shape::kThreads) {
    const uint64_t row =
        lesser<uint64_t>(uint64_t(problem.segments.offset(segment)) - span.base(), Shape::kRows);
    with_rank(uint32_t(row), [&](int64_t rank, bool) { problem.kept_offsets[segment] = rank; });
  }
}

}  // namespace scanjit::kernel
