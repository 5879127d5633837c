// A tile's rows in shared memory. Warps move them with neighbouring lanes on neighbouring
// addresses, and each thread then walks a chunk of consecutive rows.
#pragma once

#include "templates/common/columns.hpp"
#include "templates/cuda/warp.cuh"

namespace scanjit::kernel {

/// A thread reads `Batch` rows of a column with one instruction. It has an odd number of batches,
/// which keeps the lanes of a warp on different banks. `Halo` rows before the tile are staged too.
template <int Threads, int Batch, int Batches, int Halo>
struct TileShape {
  static constexpr int kThreads = Threads;
  static constexpr int kWarps = Threads / kLanes;
  static constexpr int kBatch = Batch;
  static constexpr int kChunkRows = Batch * Batches;
  static constexpr int kWarpRows = kLanes * kChunkRows;
  static constexpr int kRows = Threads * kChunkRows;
  static constexpr int kHalo = Halo;
  static_assert(Batches % 2 == 1 && kChunkRows < 64 && Halo % 32 == 0);
};

template <class T, int kCount>
struct alignas(sizeof(T) * kCount) Vector {
  T at[kCount];
};

/// Rows are numbered from the tile's first, so those of the halo are negative.
template <class Op, class Shape>
class Tile {
 public:
  Tile(const Run<Op>& run, int64_t index)
      : columns_(run.columns),
        base_(index * Shape::kRows),
        size_(int(lesser<int64_t>(Shape::kRows, run.problem.rows - base_))) {}

  [[nodiscard]] int64_t base() const { return base_; }
  [[nodiscard]] int size() const { return size_; }

  void prefetch() const {
    Op::Inputs::each([&]<class C>(C column) {
      if (is_dense(column, Shape::kRows))
        Copies::prefetch(columns_.address(column, base_),
                         Shape::kRows * sizeof(typename C::Stored));
    });
  }

  /// Starts to fetch the inputs. Rows that do not exist are zeros.
  void load(Copies& copies) const {
    const int first = warp_index() * Shape::kWarpRows;
    Op::Inputs::each([&]<class C>(C column) {
      using T = typename C::Stored;
      const auto load_row = [&](int row) {
        if (row < size_ && base_ + row >= 0) {
          copy_async(rows(column) + row, columns_.address(column, base_ + row));
        } else {
          rows(column)[row] = T{};
        }
      };
      if (is_dense(column, first + Shape::kWarpRows)) {
        copies.fetch(rows(column) + first, columns_.address(column, base_ + first),
                     Shape::kWarpRows * sizeof(T));
      } else {
        for_each_row(first, first + Shape::kWarpRows, load_row);
      }
      if (Shape::kHalo > 0 && first == 0) for_each_row(-Shape::kHalo, 0, load_row);
    });
  }

  /// Stores the outputs of this warp's rows.
  void store() const {
    const int first = warp_index() * Shape::kWarpRows;
    sync_warp();
    Op::Outputs::each([&]<class C>(C column) {
      if (!columns_.wanted(column)) return;
      if (is_dense(column, first + Shape::kWarpRows)) {
        Copies::store(columns_.address(column, base_ + first), rows(column) + first,
                      Shape::kWarpRows * sizeof(typename C::Stored));
      } else {
        for_each_row(first, lesser(first + Shape::kWarpRows, size_),
                     [&](int row) { *columns_.address(column, base_ + row) = rows(column)[row]; });
      }
    });
  }

  template <int kCount>
  static void read(int first, typename Op::Row (&values)[kCount]) {
    Op::Inputs::each([&]<class C>(C column) {
      const auto batch =
          *reinterpret_cast<Vector<typename C::Stored, kCount>*>(rows(column) + first);
#pragma unroll
      for (int i = 0; i < kCount; ++i) column.set(values[i], batch.at[i]);
    });
  }

  /// Outputs take the place of inputs, so these rows must have been read.
  template <int kCount>
  static void write(int first, const typename Op::Output (&values)[kCount]) {
    Op::Outputs::each([&]<class C>(C column) {
      Vector<typename C::Stored, kCount> batch;
#pragma unroll
      for (int i = 0; i < kCount; ++i) batch.at[i] = column.get(values[i]);
      *reinterpret_cast<decltype(batch)*>(rows(column) + first) = batch;
    });
  }

 private:
  template <class C>
  static typename C::Stored* rows(C /*column*/) {
    char* bytes = dynamic_shared() + C::kOffset * (Shape::kHalo + Shape::kRows);
    return reinterpret_cast<typename C::Stored*>(bytes) + Shape::kHalo;
  }

  // Whether the column's rows up to `end` can move in bulk. If not they move one by one, into the
  // same places, so results do not depend on alignment.
  template <class C>
  [[nodiscard]] bool is_dense(C /*column*/, int end) const {
    const View& view = columns_.views[C::kIndex];
    return view.stride == 1 && reinterpret_cast<uint64_t>(view.data) % 16 == 0 && end <= size_;
  }

  template <class Visit>
  static void for_each_row(int begin, int end, Visit visit) {
#pragma unroll 1
    for (int row = begin + lane_index(); row < end; row += kLanes) visit(row);
  }

  const Columns<Op>& columns_;
  int64_t base_;
  int size_;
};

}  // namespace scanjit::kernel
