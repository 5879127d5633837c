// The plain loop, with each lane of a warp on rows of its own. The lanes go a slice at a time, and
// the whole warp moves each one's slice through shared memory, so that loads and stores coalesce.
#pragma once

#include "templates/common/loop.hpp"
#include "templates/cuda/slicer.cuh"
#include "templates/cuda/tile.cuh"

namespace scanjit::kernel {

/// For a block of one warp. `kRows` is a power of two, and the offsets have been validated.
template <class Op, int kRows>
class Walker {
 public:
  using State = typename Op::State;

  explicit Walker(const Run<Op>& run) : run_(run) {}

  /// Every lane calls this. It runs the lane's rows from `row`, where `segment` starts, up to
  /// `end`.
  void walk(int64_t row, int64_t end, int64_t segment) const {
    Slicer slicer(run_.problem, segment);
    State state{};
#pragma unroll 1
    for (uint32_t active = ballot(row < end); active != 0; active = ballot(row < end)) {
      // Only the lanes that have rows take lines of shared memory. If they are few, each takes
      // many, so that a wait for memory is spread over more rows.
      const int lanes = op::popcount(active);
      const int spread = lanes > kFewLanes ? 0 : op::countl_zero(lanes - 1) - 27;
      const int place = op::popcount(active & lanes_below(lane_index()));
      PlacedSlice slice{};
      if (row < end) {
        const int rows = int(lesser<int64_t>(end - row, (kRows << spread) - (row & (kRows - 1))));
        slices()[place] = slice = slicer.cut({row, rows});
        if (spread == 0) read_ahead(slice, end);
      }
      sync_warp();
      load(lanes, spread);
      await_async_copies();
      sync_warp();
#pragma unroll 1
      for (int line = 0; line * kRows < slice.rows; ++line) {
        const Slice part{row + line * kRows, lesser(kRows, slice.rows - line * kRows)};
        step_through(state, ((place << spread) + line) * Shape::kChunkRows, part.rows,
                     slicer.heads(part), spread > 0);
      }
      sync_warp();
      store(lanes, spread);
      sync_warp();
      row += slice.rows;
    }
  }

 private:
  using Slicer = kernel::Slicer<typename Op::Cursor>;
  using PlacedSlice = typename Slicer::PlacedSlice;
  using Shape = TileShape<Span, kLanes, 1, kRows | 1, 0, 0>;
  using Staged = Tile<Op, Shape>;

  static constexpr int kFewLanes = 8;

  static PlacedSlice* slices() { return block_shared<PlacedSlice[kLanes]>(); }

  // A warp has nothing else to do while it waits for memory, so the wait should end in the cache.
  void read_ahead(const PlacedSlice& slice, int64_t end) const {
    if (Op::kMapped || slice.row + 3 * kRows > end) return;
    Op::Inputs::each([&]<class C>(C column) {
#pragma unroll
      for (int i = 0; i < kRows; i += 64 / sizeof(typename C::Stored))
        prefetch(run_.columns.address(column, slice.row + 2 * kRows + i));
    });
  }

  // Calls `visit` with the staged row and the place of this lane's row in each line. The slices are
  // read a few at once, since no read of them can be moved past a copy.
  template <class Visit>
  void for_each_row(int lanes, int spread, Visit visit) const {
    constexpr int kAtOnce = Op::kMapped ? 2 : 4;
    const int lane = lane_index();
    const int lines = lanes << spread;
#pragma unroll 1
    for (int first = 0; first < lines; first += kAtOnce) {
      Place places[kAtOnce];
      bool exists[kAtOnce];
#pragma unroll
      for (int i = 0; i < kAtOnce; ++i) {
        const PlacedSlice slice = slices()[lesser(first + i, lines - 1) >> spread];
        const int at = ((first + i) & ((1 << spread) - 1)) * kRows + lane;
        places[i] = slice.at(run_.problem, lesser(at, slice.rows - 1));
        exists[i] = first + i < lines && lane < kRows && at < slice.rows;
      }
#pragma unroll
      for (int i = 0; i < kAtOnce; ++i) {
        if (exists[i]) visit((first + i) * Shape::kChunkRows + lane, places[i]);
      }
    }
  }

  void load(int lanes, int spread) const {
    for_each_row(lanes, spread, [&](int row, const Place& place) {
      Op::Inputs::each([&]<class C>(C column) {
        copy_async(Staged::rows(column) + row, run_.columns.source(column, place));
      });
    });
  }

  void store(int lanes, int spread) const {
    Op::Outputs::each([&]<class C>(C column) {
      if (!run_.columns.wanted(column)) return;
      for_each_row(lanes, spread, [&](int row, const Place& place) {
        run_.columns.put(column, place, Staged::rows(column)[row]);
      });
    });
  }

  // The rows are all read first, since no read can be moved past the write of an earlier row.
  template <int kCount, class Heads>
  void step_over(State& state, int first, Heads heads) const {
    typename Op::Row rows[kCount][1];
#pragma unroll
    for (int i = 0; i < kCount; ++i) Staged::read(first + i, rows[i]);
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      const typename Op::Output output[] = {
          run_row<Op>(state, rows[i][0], heads(i), run_.uniforms)};
      Staged::write(first + i, output);
    }
  }

  void step_through(State& state, int first, int rows, uint32_t heads, bool alone) const {
    if constexpr (Op::kShortStep) {
      // With no other lane to hide it, a test for a head or a turn of a loop costs as much as a
      // row.
      if (alone && heads == 0 && rows == kRows)
        return step_over<kRows>(state, first, [](int) { return Known<false>{}; });
    }
    constexpr int kBatch = lesser(kRows, 4);
    const auto is_head = [&](int i) { return (heads >> i & 1) != 0; };
    const int end = first + rows;
#pragma unroll 1
    for (; first + kBatch <= end; first += kBatch, heads >>= kBatch)
      step_over<kBatch>(state, first, is_head);
#pragma unroll 1
    for (; first < end; ++first, heads >>= 1) step_over<1>(state, first, is_head);
  }

  const Run<Op>& run_;
};

}  // namespace scanjit::kernel
