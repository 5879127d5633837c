// The `scan` strategy across an array's lines. A tile is a band over a chunk of rows for each warp.
// Each segment has tiles of its own, so only a first chunk has a head.
#pragma once

#include "templates/common/control.hpp"
#include "templates/cuda/bands/band.cuh"
#include "templates/cuda/bands/carry.cuh"
#include "templates/cuda/chunk.cuh"

namespace scanjit::kernel {

/// One thread's rows of a tile, numbered from its first. Its stage has the history before them.
template <class Op>
struct BandRows {
  const Band<Op>& band;
  Stage stage;
  int64_t first;
  int left;  ///< Of the segment, or 0 for a lane with no line.

  template <int kCount>
  void read(int row, typename Op::Row (&values)[kCount]) const {
    band.read(stage, Op::kHistory + row, values);
  }

  template <int kCount>
  void write_derived(int row, const typename Op::Row (&values)[kCount]) const {
    Op::Derived::each([&](auto column) {
#pragma unroll
      for (int i = 0; i < kCount; ++i)
        stage.at(column, Op::kHistory + row + i)[lane_index()] = column.get(values[i]);
    });
  }

  template <int kCount>
  void write(int row, const typename Op::Output (&values)[kCount]) const {
    band.store(first + row, left - row, values);
  }
};

template <int Warps, int Batch, int Batches, int RowBytes>
struct BandShape {
  template <class Op>
  using Rows = BandRows<Op>;

  static constexpr int kWarps = Warps;
  static constexpr int kBatch = Batch;
  static constexpr int kChunkRows = Batch * Batches;
  static constexpr int kRows = Warps * kChunkRows;
  static constexpr int kRowBytes = RowBytes;
};

template <class Op, class Passed>
void check_band_seam(const Run<Op>& run, const Band<Op>& band, bool has_seam, const Passed& passed,
                     const typename Op::State& predicted) {
  Control& control = *run.problem.control;
  const bool fails =
      has_seam && !Op::agrees(passed.state, predicted, passed.magnitudes, run.uniforms);
  if (band.exists() && passed.lifts && !control.lifted) control.lifted = true;
  const uint32_t failed = ballot(fails);
  if (!fails) return;
  if (lane_index() == lowest_lane(failed)) set_bits(band.failures(), failed);
  const bool harmless = Op::harmless(passed.state, predicted, passed.magnitudes, run.uniforms);
  (harmless ? control.seam_doubted : control.seam_failed) = true;
}

/// The band's tile that starts at row `start`.
template <class Op, class Shape>
void scan_band_tile(const Run<Op>& run, const Band<Op>& band, int64_t start, const Link& link) {
  constexpr int kHistory = Op::kHistory;
  constexpr int kStaged = kHistory + Shape::kChunkRows;
  const int warp = warp_index();
  const int64_t first = start + warp * Shape::kChunkRows;
  const int left = int(lesser<int64_t>(band.rows() - first, Shape::kRows));
  const Stage stage{dynamic_shared() + warp * kStaged * kLanes * Shape::kRowBytes, kStaged};
  const int from = int(greater<int64_t>(kHistory - first, 0));
  const int to = greater(from, kHistory + lesser(left, Shape::kChunkRows));
  band.fetch(stage, first - kHistory, from, to);
  band.clear(stage, 0, from);
  band.clear(stage, to, kStaged);
  await_async_copies();
  sync_warp();

  const Chunk<Op, Shape> chunk({band, stage, first, band.exists() ? left : 0}, first == 0,
                               run.uniforms);
  typename Op::State entering = chunk.recall([&](int row) { return first + row == 0; }, int(first));
  chunk.derive(entering);
  typename Op::State leaving{};
  if (first == 0) leaving = chunk.from_last_head();
  Op::Levels::each([&]<class Level>(Level) {
    const Edges<Level> edges =
        BandCarry<Level, Shape::kWarps, typename Op::Uniforms>(run.problem, link, run.uniforms)
            .edges(chunk.template summary<Level>(entering, leaving));
    Level::set(entering, edges.entering);
    Level::set(leaving, edges.leaving);
  });
  if (left <= 0) return;
  [[maybe_unused]] const auto passed = chunk.replay(entering);
  if constexpr (Op::kChecked) {
    check_band_seam(run, band, band.exists() && first > 0 && left > Shape::kChunkRows, passed,
                    leaving);
  }
}

/// Tickets go across all the bands first, so the tile before is usually done, and blocks that share
/// cache lines run together. The offsets have been validated.
template <ReplayedOperator Op, class Shape>
void scan_bands(const Run<Op>& run) {
  const Problem& problem = run.problem;
  if (problem.has_short_segments()) return;
  const auto bands = uint32_t(band_count(problem));
  // Numbering tiles like this takes no prefix sum, and wastes at most one for each segment.
  const auto first_tile = [&](int64_t segment) {
    return problem.segments.offset(segment) / Shape::kRows + segment;
  };
  const int reach = int(lesser<uint32_t>(2 * uint32_t(block_count()) / bands + 1, Shape::kWarps));
  auto& ticket = block_shared<uint32_t>();
#pragma unroll 1
  for (;; sync_block()) {
    if (thread_index() == 0) ticket = fetch_add(&problem.control->ticket, 1);
    sync_block();
    const uint32_t tile = ticket / bands;
    if (ticket >= kNoTiles || tile >= first_tile(problem.live_segments())) return;
    int64_t segment = 0;
    for (int64_t end = problem.live_segments(); end - segment > 1;) {
      const int64_t middle = (segment + end) / 2;
      (first_tile(middle) <= tile ? segment : end) = middle;
    }
    const uint32_t number = ticket - tile * bands;
    const Band<Op> band(run, number, segment);
    const int earlier = int(tile - first_tile(segment));
    const int64_t start = int64_t{earlier} * Shape::kRows;
    if (start >= band.rows()) continue;
    const auto slot = uint32_t(tile - segment);
    scan_band_tile<Op, Shape>(run, band, start,
                              {(slot * bands + number) * kLanes + lane_index(), bands * kLanes,
                               lesser(earlier, reach), start + Shape::kRows < band.rows()});
  }
}

}  // namespace scanjit::kernel
