// A tile's rows in shared memory. Warps move them with neighbouring lanes on neighbouring
// addresses, and each thread then walks a chunk of consecutive rows.
#pragma once

#include "templates/common/columns.hpp"
#include "templates/cuda/batch.cuh"
#include "templates/cuda/geometry.cuh"

namespace scanjit::kernel {

/// Staged rows are numbered from the tile's first, so those of the halo are negative.
template <class Op, class Shape>
class Tile {
 public:
  using Geometry = typename Shape::template Geometry<Op>;

  Tile(const Columns<Op>& columns, const Geometry& geometry)
      : columns_(columns), geometry_(geometry) {}

  /// Each block asks for the rows of a tile this far ahead. On an H100, two levels gained 3 to 7
  /// points of a copy from 2 MB, and from 8 MB on the rows left the cache before they were used.
  static int tiles_ahead() {
    int row_bytes = 0;
    Op::Inputs::each([&]<class C>(C) { row_bytes += sizeof(typename C::Stored); });
    return (7 << 18) / (Shape::kRows * greater(row_bytes, 1));
  }

  void prefetch() const {
    Op::Inputs::each([&]<class C>(C column) {
      if (C::kLag == 0 && dense_rows(column, 0, Shape::kRows) == Shape::kRows)
        Copies::prefetch(stored(column, 0, Shape::kRows),
                         Shape::kRows * sizeof(typename C::Stored));
    });
  }

  /// Starts to fetch the inputs. Rows that do not exist are zeros.
  void load(Copies& copies) const {
    const auto in_bulk = [&]<class C>(C column, int first, int rows) {
      copies.fetch(at(column, lowest_row<Op>(first, rows)), stored(column, first, rows),
                   rows * sizeof(typename C::Stored));
    };
    const auto fetch = [&](auto column, int row, const Place& place) {
      copy_async(at(column, row), columns_.source(column, place));
    };
    move<Moved::Inputs>(typename Op::Inputs{}, in_bulk, fetch);
    move<Moved::SegmentInputs>(typename Op::Inputs{}, in_bulk, fetch);
  }

  /// Stores the outputs, apart from any that compaction moves.
  void store() const {
    const auto in_bulk = [&]<class C>(C column, int first, int rows) {
      Copies::store(stored(column, first, rows), at(column, lowest_row<Op>(first, rows)),
                    rows * sizeof(typename C::Stored));
    };
    const auto put = [&](auto column, int row, const Place& place) {
      columns_.put(column, place, *at(column, row));
    };
    Geometry::sync_movers();
    if constexpr (!Op::kKeeps) move<Moved::Outputs>(typename Op::Outputs{}, in_bulk, put);
    move<Moved::SegmentOutputs>(typename Op::Outputs{}, in_bulk, put);
  }

  template <class C>
  static typename C::Stored* at(C /*column*/, int row) {
    char* bytes = dynamic_shared() + C::kOffset * Shape::kStagedRows;
    const int place = Shape::kHalo + row;
    return reinterpret_cast<typename C::Stored*>(bytes) +
           (Op::kMirrored ? Shape::kStagedRows - 1 - place : place);
  }

 private:
  // Each column moves what it can of the warp's rows in bulk. One walk then finds the places of the
  // rest for them all, since a walk for each column is slow to compile.
  template <Moved kMoved, class... C, class InBulk, class Singly>
  void move(List<C...> /*columns*/, InBulk in_bulk, Singly singly) const {
    constexpr bool kPerRow = kMoved == Moved::Inputs || kMoved == Moved::Outputs;
    constexpr bool kLoads = kMoved == Moved::Inputs || kMoved == Moved::SegmentInputs;
    if constexpr (((C::kPerRow == kPerRow) || ...)) {
      constexpr int kFar = 1 << 30;
      const auto each = [](auto visit) {
        int index = 0;
        ((C::kPerRow == kPerRow ? visit(C{}, index++) : void()), ...);
      };
      const int first = warp_index() * Shape::kWarpRows;
      int singly_from[sizeof...(C)];
      int least = Shape::kWarpRows;
      each([&](auto column, int index) {
        singly_from[index] = kFar;
        if (!kLoads && !columns_.wanted(column)) return;
        const int dense = dense_rows(column, first, Shape::kWarpRows);
        if (dense > 0) in_bulk(column, first, dense);
        singly_from[index] = dense > 0 ? first + dense : -kFar;
        least = lesser(least, dense);
      });
      const auto rest = [&](int row, const Place& place) {
        each([&](auto column, int index) {
          if (sizeof...(C) == 1 || row >= singly_from[index]) singly(column, row, place);
        });
      };
      const auto clear = [&](int row) {
        if (kLoads) each([&](auto column, int) { *at(column, row) = {}; });
      };
      // Only values of 4 bytes or more can be copied without waiting for them.
      constexpr bool kWaits = kLoads && ((C::kPerRow && sizeof(typename C::Stored) < 4) || ...);
      constexpr int kInFlight = !kPerRow ? 1 : kWaits ? 4 : 2;
      if (least < Shape::kWarpRows)
        geometry_.template for_each_row<kMoved, kInFlight>(least, rest, clear);
      if constexpr (kLoads && Shape::kHalo > 0) {
        geometry_.template for_each_halo_row<kMoved>(
            [&](int row, const Place& place) {
              each([&](auto column, int) { singly(column, row, place); });
            },
            clear);
      }
    }
  }

  // Where a bulk copy of those rows starts in the caller's column.
  template <class C>
  [[nodiscard]] typename C::Stored* stored(C column, int first, int count) const {
    return columns_.address(column, geometry_.base() + lowest_row<Op>(first, count));
  }

  // How many of the column's `count` rows from `first` can move in bulk. The others move one by
  // one, into the same places, so results do not depend on alignment.
  template <class C>
  [[nodiscard]] int dense_rows(C column, int first, int count) const {
    const bool dense = C::kPer == Per::Row && !C::kBits &&
                       columns_.views[C::kIndex].stride == Columns<Op>::kDense &&
                       columns_.joins_lines(column, geometry_.lines()) &&
                       reinterpret_cast<uint64_t>(stored(column, 0, 16)) % 16 == 0 &&
                       ((C::kLag == 0 && !Op::kMirrored) || geometry_.base() + first >= C::kLag);
    return dense ? lesser(greater(geometry_.packed_rows() - first, 0), count) & -16 : 0;
  }

  const Columns<Op>& columns_;
  const Geometry& geometry_;
};

/// One thread's rows of a tile, numbered from its first.
template <class Op, class Shape>
struct TileRows {
  int first;

  template <int kCount>
  void read(int row, typename Op::Row (&values)[kCount]) const {
    read_batch<Op, typename Op::Inputs>(staged(), first + row, values);
    read_batch<Op, typename Op::Derived>(staged(), first + row, values);
  }

  template <int kCount>
  void write_derived(int row, const typename Op::Row (&values)[kCount]) const {
    write_batch<Op, typename Op::Derived>(staged(), first + row, values);
  }

  /// Outputs take the place of inputs, so these rows must have been read.
  template <int kCount>
  void write(int row, const typename Op::Output (&values)[kCount]) const {
    write_batch<Op, typename Op::Outputs>(staged(), first + row, values);
  }

  static auto staged() {
    return [](auto column, int row) { return Tile<Op, Shape>::at(column, row); };
  }
};

}  // namespace scanjit::kernel
