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
      const int each = lanes > kFewLanes ? 1 : 1 << (op::countl_zero(lanes - 1) - 27);
      const int first = op::popcount(active & lanes_below(lane_index())) * each;
      int rows = 0;
      if (row < end) {
        const int room = each * kRows - int(row & (kRows - 1));
        const PlacedSlice slice = slicer.cut({row, int(lesser<int64_t>(end - row, room))});
        spread(slice, first, each);
        read_ahead(row, end, each);
        rows = slice.rows;
      }
      sync_warp();
      load(lanes * each);
      uint32_t heads = rows > 0 ? slicer.heads({row, lesser(rows, kRows)}) : 0;
      await_async_copies();
      sync_warp();
#pragma unroll 1
      for (int line = first; rows > 0; ++line) {
        const int taken = lesser(rows, kRows);
        step_through(state, line * Shape::kChunkRows, taken, heads, each > 1);
        row += taken;
        rows -= taken;
        if (rows > 0) heads = slicer.heads({row, lesser(rows, kRows)});
      }
      sync_warp();
      store(lanes * each);
      sync_warp();
    }
  }

 private:
  using Slicer = kernel::Slicer<typename Op::Cursor>;
  using PlacedSlice = typename Slicer::PlacedSlice;
  using Shape = TileShape<Span, kLanes, 1, kRows | 1, 0, 0>;
  using Staged = Tile<Op, Shape>;

  static constexpr int kFewLanes = 8;
  static constexpr int kAtOnce = Op::kMapped ? 2 : 4;

  // This lane's row in each of a few lines. One that does not exist has the place of one that does.
  struct Batch {
    Place places[kAtOnce];
    bool exists[kAtOnce];
    int first;

    [[nodiscard]] int staged(int i) const {
      return (first + i) * Shape::kChunkRows + lane_index() % kRows;
    }
  };

  static PlacedSlice* lines() { return block_shared<PlacedSlice[kLanes]>(); }

  static void spread(PlacedSlice slice, int first, int count) {
    int left = slice.rows;
#pragma unroll 1
    for (int line = first; line < first + count; ++line) {
      slice.rows = lesser(left, kRows);
      lines()[line] = slice;
      slice.row += slice.rows;
      left -= slice.rows;
    }
  }

  // A warp has nothing else to do while it waits for memory, so the wait should end in the cache.
  void read_ahead(int64_t row, int64_t end, int lines) const {
    const int rows = lines * kRows;
    if (Op::kMapped || row + 3 * rows > end) return;
    Op::Inputs::each([&]<class C>(C column) {
#pragma unroll 1
      for (int i = 0; i < rows; i += 64 / sizeof(typename C::Stored))
        prefetch(run_.columns.address(column, row + 2 * rows + i));
    });
  }

  // The lines are looked up a few at once, since no read of them can be moved past a copy.
  template <class Visit>
  void for_each_batch(int count, Visit visit) const {
    const int lane = lane_index();
    Batch batch;
#pragma unroll 1
    for (batch.first = 0; batch.first < count; batch.first += kAtOnce) {
#pragma unroll
      for (int i = 0; i < kAtOnce; ++i) {
        const PlacedSlice slice = lines()[lesser(batch.first + i, count - 1)];
        batch.places[i] = slice.at(run_.problem, lesser(lane, slice.rows - 1));
        batch.exists[i] = batch.first + i < count && lane < slice.rows;
      }
      visit(batch);
    }
  }

  void load(int count) const {
    for_each_batch(count, [&](const Batch& batch) {
      Op::Inputs::each([&]<class C>(C column) {
        // Narrow values have no asynchronous copy, so they at least wait together.
        constexpr bool kNarrow = sizeof(typename C::Stored) < 4;
        typename C::Stored values[kAtOnce];
#pragma unroll
        for (int i = 0; kNarrow && i < kAtOnce; ++i)
          values[i] = *run_.columns.source(column, batch.places[i]);
#pragma unroll
        for (int i = 0; i < kAtOnce; ++i) {
          if (!batch.exists[i]) continue;
          auto* const to = Staged::rows(column) + batch.staged(i);
          if constexpr (kNarrow) {
            *to = values[i];
          } else {
            copy_async(to, run_.columns.source(column, batch.places[i]));
          }
        }
      });
    });
  }

  void store(int count) const {
    Op::Outputs::each([&]<class C>(C column) {
      if (!run_.columns.wanted(column)) return;
      for_each_batch(count, [&](const Batch& batch) {
        typename C::Stored values[kAtOnce];
#pragma unroll
        for (int i = 0; i < kAtOnce; ++i) values[i] = Staged::rows(column)[batch.staged(i)];
#pragma unroll
        for (int i = 0; i < kAtOnce; ++i) {
          if (batch.exists[i]) run_.columns.put(column, batch.places[i], values[i]);
        }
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
