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

  /// Starts to fetch the inputs. Rows that do not exist are zeros.
  void load() const {
    Op::Inputs::each([&]<class C>(C column) {
      using T = typename C::Stored;
      T* staged = rows(column);
      const auto load_row = [&](int row) {
        if (row < size_ && base_ + row >= 0) {
          copy_async(staged + row, columns_.address(column, base_ + row));
        } else {
          staged[row] = T{};
        }
      };
      move(column, [](Line* shared, Line* global) { copy_async(shared, global); }, load_row);
      for (int row = thread_index() - Shape::kHalo; row < 0; row += Shape::kThreads) load_row(row);
    });
  }

  /// Stores the outputs of this warp's rows.
  void store() const {
    Op::Outputs::each([&](auto column) {
      if (!columns_.wanted(column)) return;
      move(
          column, [](Line* shared, Line* global) { *global = *shared; },
          [&](int row) {
            if (row < size_) *columns_.address(column, base_ + row) = rows(column)[row];
          });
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
  using Line = Vector<uint32_t, 4>;

  template <class C>
  static typename C::Stored* rows(C /*column*/) {
    char* bytes = dynamic_shared() + C::kOffset * (Shape::kHalo + Shape::kRows);
    return reinterpret_cast<typename C::Stored*>(bytes) + Shape::kHalo;
  }

  // Visits this warp's part of a column: 16 bytes at a time where it is dense, aligned and whole,
  // and otherwise row by row. The tiling is the same either way, so results do not depend on it.
  template <class C, class MoveLine, class MoveRow>
  void move(C column, MoveLine move_line, MoveRow move_row) const {
    constexpr int kLines = Shape::kWarpRows * sizeof(typename C::Stored) / sizeof(Line);
    const int first = warp_index() * Shape::kWarpRows;
    const auto address = reinterpret_cast<uint64_t>(columns_.address(column, base_ + first));
    if (columns_.views[C::kIndex].stride == 1 && address % sizeof(Line) == 0 &&
        first + Shape::kWarpRows <= size_) {
      Line* shared = reinterpret_cast<Line*>(rows(column) + first) + lane_index();
      Line* global =
          reinterpret_cast<Line*>(columns_.address(column, base_ + first)) + lane_index();
#pragma unroll
      for (int line = 0; line < kLines; line += kLanes) {
        if (line + kLanes <= kLines || line + lane_index() < kLines)
          move_line(shared + line, global + line);
      }
    } else {
#pragma unroll 1
      for (int i = 0; i < Shape::kChunkRows; ++i) move_row(first + lane_index() + i * kLanes);
    }
  }

  const Columns<Op>& columns_;
  int64_t base_;
  int size_;
};

}  // namespace scanjit::kernel
