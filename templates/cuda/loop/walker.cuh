// The plain loop, with each lane of a warp on rows of its own.
#pragma once

#include "templates/cuda/loop/mover.cuh"
#include "templates/cuda/loop/stepper.cuh"

namespace scanjit::kernel {

/// For a block of one warp. The offsets have been validated.
template <class Op, int kRows, int kSliceBytes>
class Walker {
 public:
  /// `room` is for the lane's arrays. Rows before the first head read them, so they are cleared.
  Walker(const Run<Op>& run, char* room) : run_(run), mover_(run), stepper_(room) {
#pragma unroll 1
    for (int at = 0; at < Op::kArrayBytes; at += 8) *reinterpret_cast<uint64_t*>(room + at) = 0;
  }

  /// Every lane calls this. It runs the lane's rows from `row`, where `segment` starts, up to
  /// `end`.
  void walk(int64_t row, int64_t end, int64_t segment) {
    Slicer<typename Op::Cursor> slicer(run_.problem, segment, row);
    const int64_t first_stored = next_sector(row);
    end = first_stored < next_sector(end) ? next_sector(end) : row;
#pragma unroll 1
    for (uint32_t active = ballot(row < end); active != 0; active = ballot(row < end)) {
      // Only the lanes that have rows take slices. If they are few, each takes many, so that a wait
      // for memory is spread over more rows.
      const int lanes = op::popcount(active);
      const int each = 1 << (op::countl_zero(lanes - 1) - 27);
      const int first = op::popcount(active & lanes_below(lane_index())) * each;
      const int64_t base = mover_.align(row, kRows);
      const int from = int(row - base);
      int to = 0;
      const auto slice = [&](int i) {
        return Slice{base + i * kRows, i == 0 ? from : 0, lesser(to - i * kRows, kRows)};
      };
      if (row < end) {
        row = slicer.reach(row, lesser(end, base + each * kRows));
        to = int(row - base);
#pragma unroll 1
        for (int i = 0; i < each; ++i) Mover::slices()[first + i] = slicer.place(slice(i));
        read_ahead(row, end, each * kRows);
      }
      sync_warp();
      mover_.load(lanes * each, ballot(to > 0 && !mover_.has_room(base, row)) == 0);
      uint32_t heads = to > 0 ? slicer.heads(slice(0)) : 0;
      await_async_copies();
      sync_warp();
#pragma unroll 1
      for (int i = 0; i * kRows < to; ++i) {
        if (i > 0) heads = slicer.heads(slice(i));
        step_through(first + i, slice(i), heads, each > 1);
      }
      if (to > 0 && first_stored > base + from)
        Mover::slices()[first].from = int(first_stored - base);
      sync_warp();
      mover_.store(lanes * each);
      sync_warp();
    }
  }

 private:
  using Mover = kernel::Mover<Op, kRows, kSliceBytes>;
  static constexpr int kBatch = 4;

  // Memory is written in sectors of 32 bytes, and has to read one that is written only in part. So
  // a lane leaves its first rows to the lane before it, which runs them too. In place, that lane
  // would overwrite rows that this one has yet to read.
  [[nodiscard]] int64_t next_sector(int64_t row) const {
    if (Op::kMapped || run_.problem.in_place || row == 0) return row;
    int rows = 1;
    Op::Outputs::each(
        [&]<class C>(C) { rows = greater<int>(rows, 32 / sizeof(typename C::Stored)); });
    rows = lesser(rows, kRows);
    return lesser(mover_.align(row + rows - 1, rows), run_.problem.rows);
  }

  // Where the GPU has few rows under way, the next wait for memory should end in the cache. Where
  // memory is busy, this would cost a third of its speed.
  void read_ahead(int64_t row, int64_t end, int rows) const {
    if (Op::kMapped || run_.problem.loop_lanes == 0 || run_.problem.loop_lanes > 4) return;
    rows = int(lesser<int64_t>(rows, end - row));
    Op::Inputs::each([&]<class C>(C column) {
#pragma unroll 1
      for (int i = 0; !C::kBits && i < rows; i += 64 / sizeof(typename C::Stored))
        prefetch(run_.columns.address(column, row + i));
    });
  }

  // Whole batches run. Their rows outside the slice come before a head or after a segment's end,
  // so whatever they hold does no harm.
  void step_through(int index, const Slice& slice, uint32_t heads, bool alone) {
    if constexpr (Op::kShortStep) {
      // With few lanes to hide it, a test for a head or a turn of a loop costs as much as a row.
      if (alone && heads == 0 && slice.to == kRows)
        return step_over<kRows / kBatch>(index, 0, [](int) { return Known<false>{}; });
    }
#pragma unroll 1
    for (int at = slice.from & -kBatch; at < slice.to; at += kBatch)
      step_over<1>(index, at, [own = heads >> at](int i) { return (own >> i & 1) != 0; });
  }

  // The rows are all read first, since no read can be moved past the write of an earlier row.
  template <int kBatches, class IsHead>
  void step_over(int index, int at, IsHead is_head) {
    const auto staged = [=](auto column, int row) { return Mover::staged(column, index, row); };
    typename Op::Row rows[kBatches][kBatch];
#pragma unroll
    for (int batch = 0; batch < kBatches; ++batch)
      read_batch<Op, typename Op::Inputs>(staged, at + batch * kBatch, rows[batch]);
#pragma unroll
    for (int batch = 0; batch < kBatches; ++batch) {
      if (batch > 0) stepper_.cut_chain();
      typename Op::Output outputs[kBatch];
#pragma unroll
      for (int i = 0; i < kBatch; ++i)
        outputs[i] = stepper_.run_row(rows[batch][i], is_head(i), run_.uniforms);
      write_batch<Op, typename Op::Outputs>(staged, at + batch * kBatch, outputs);
    }
  }

  const Run<Op>& run_;
  Mover mover_;
  Stepper<Op> stepper_;
};

}  // namespace scanjit::kernel
