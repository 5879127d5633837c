// The plain loop, with each lane of a warp on rows of its own. The lanes go a slice at a time, and
// the whole warp moves each one's slice through shared memory, so that loads and stores coalesce.
#pragma once

#include "templates/common/loop.hpp"
#include "templates/cuda/tile.cuh"

namespace scanjit::kernel {

/// Consecutive rows in scan order.
struct alignas(16) Slice {
  int64_t row;
  int rows;
};

template <class Cursor>
class Slicer;

/// Cuts packed rows into slices, which may hold many segments.
template <>
class Slicer<PackedCursor> {
 public:
  struct PlacedSlice : Slice {
    [[nodiscard]] Place at(const Problem& /*problem*/, int i) const {
      return Place::packed(row + i);
    }
  };

  Slicer(const Problem& problem, int64_t segment)
      : segments_(problem.segments), segment_(segment), head_(segments_.offset(segment)) {}

  static PlacedSlice cut(const Slice& slice) { return {slice}; }

  /// A bit for each row of the next slice.
  uint32_t heads(const PlacedSlice& slice) {
    uint32_t heads = 0;
#pragma unroll 1
    for (; head_ < slice.row + slice.rows; head_ = segments_.offset(++segment_)) {
      if (head_ >= slice.row) heads |= 1U << (head_ - slice.row);
    }
    return heads;
  }

 private:
  const Segments& segments_;
  int64_t segment_;
  int64_t head_;
};

/// Cuts other rows into slices, each within one segment.
template <class Cursor>
class Slicer {
 public:
  struct PlacedSlice : Slice {
    StridedRows strided;

    [[nodiscard]] Place at(const Problem& problem, int i) const {
      return Cursor::Kind::resolve(problem.placement, strided.at(row + i));
    }
  };

  Slicer(const Problem& problem, int64_t segment) : cursor_(problem, segment) {}

  PlacedSlice cut(Slice slice) {
    cursor_.seek(slice.row);
    slice.rows = int(lesser<int64_t>(slice.rows, cursor_.strided().end - slice.row));
    return {slice, cursor_.strided()};
  }

  [[nodiscard]] uint32_t heads(const PlacedSlice& slice) const {
    return slice.row == cursor_.begin();
  }

 private:
  Cursor cursor_;
};

/// For a block of one warp. `kRows` is a power of two, and the offsets have been validated.
template <class Op, int kRows>
class Walker {
 public:
  using State = typename Op::State;

  explicit Walker(const Run<Op>& run) : run_(run) {}

  /// Every lane calls this. It runs the lane's rows from `row` up to `end`, writes their outputs,
  /// and gives the state after them. `segment` starts at `row` or holds it.
  State walk(State state, int64_t row, int64_t end, int64_t segment) const {
    Slicer slicer(run_.problem, segment);
#pragma unroll 1
    for (uint32_t active = ballot(row < end); active != 0; active = ballot(row < end)) {
      // Only the lanes that have rows take a place, so that a lone one pays for no others.
      const int place = op::popcount(active & lanes_below(lane_index()));
      PlacedSlice slice{};
      if (row < end) {
        const int rows = int(lesser<int64_t>(end - row, kRows - (row & (kRows - 1))));
        slices()[place] = slice = slicer.cut({row, rows});
        read_ahead(slice, end);
      }
      sync_warp();
      load(op::popcount(active));
      const uint32_t heads = row < end ? slicer.heads(slice) : 0;
      await_async_copies();
      sync_warp();
      state = step_through(state, place * Shape::kChunkRows, slice.rows, heads);
      sync_warp();
      store(op::popcount(active));
      sync_warp();
      row += slice.rows;
    }
    return state;
  }

 private:
  using Slicer = kernel::Slicer<typename Op::Cursor>;
  using PlacedSlice = typename Slicer::PlacedSlice;
  using Shape = TileShape<Span, kLanes, 1, kRows | 1, 0, 0>;
  using Staged = Tile<Op, Shape>;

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

  // Calls `visit` with the staged row and the place of this lane's row in each slice. The slices
  // are read a few at once, since no read of them can be moved past a copy.
  template <class Visit>
  void for_each_row(int slices_in_use, Visit visit) const {
    constexpr int kAtOnce = Op::kMapped ? 2 : 4;
    const int lane = lane_index();
#pragma unroll 1
    for (int first = 0; first < slices_in_use; first += kAtOnce) {
      Place places[kAtOnce];
      int rows[kAtOnce];
#pragma unroll
      for (int i = 0; i < kAtOnce; ++i) {
        const PlacedSlice slice = slices()[lesser(first + i, slices_in_use - 1)];
        places[i] = slice.at(run_.problem, lesser(lane, slice.rows - 1));
        rows[i] = first + i < slices_in_use ? slice.rows : 0;
      }
#pragma unroll
      for (int i = 0; i < kAtOnce; ++i) {
        if (lane < rows[i]) visit((first + i) * Shape::kChunkRows + lane, places[i]);
      }
    }
  }

  void load(int slices_in_use) const {
    for_each_row(slices_in_use, [&](int row, const Place& place) {
      Op::Inputs::each([&]<class C>(C column) {
        copy_async(Staged::rows(column) + row, run_.columns.source(column, place));
      });
    });
  }

  void store(int slices_in_use) const {
    Op::Outputs::each([&]<class C>(C column) {
      if (!run_.columns.wanted(column)) return;
      for_each_row(slices_in_use, [&](int row, const Place& place) {
        run_.columns.put(column, place, Staged::rows(column)[row]);
      });
    });
  }

  [[nodiscard]] State step_through(State state, int first, int rows, uint32_t heads) const {
#pragma unroll 4
    for (int i = 0; i < rows; ++i) {
      typename Op::Row row[1];
      Staged::read(first + i, row);
      const typename Op::Output output[] = {
          run_row<Op>(state, row[0], (heads >> i & 1) != 0, run_.uniforms)};
      Staged::write(first + i, output);
    }
    return state;
  }

  const Run<Op>& run_;
};

}  // namespace scanjit::kernel
