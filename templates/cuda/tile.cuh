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
        Copies::prefetch(columns_.address(column, geometry_.base()),
                         Shape::kRows * sizeof(typename C::Stored));
    });
  }

  /// Starts to fetch the inputs. Rows that do not exist are zeros.
  void load(Copies& copies) const {
    const int first = warp_index() * Shape::kWarpRows;
    Op::Inputs::each([&]<class C>(C column) {
      using T = typename C::Stored;
      const auto fetch = [&](int row, const Place& place) {
        copy_async(rows(column) + row, columns_.source(column, place));
      };
      const auto clear = [&](int row) { rows(column)[row] = T{}; };
      const int dense = dense_rows(column, first, Shape::kWarpRows);
      if (dense > 0) {
        copies.fetch(rows(column) + first, columns_.address(column, geometry_.base() + first),
                     dense * sizeof(T));
      }
      if (dense < Shape::kWarpRows) geometry_.template for_each_row<false>(dense, fetch, clear);
      if constexpr (Shape::kHalo > 0) geometry_.for_each_halo_row(fetch, clear);
    });
  }

  /// Stores the outputs, apart from any that compaction moves.
  void store() const {
    const int first = warp_index() * Shape::kWarpRows;
    Geometry::sync_movers();
    Op::Outputs::each([&]<class C>(C column) {
      if ((Op::kKeeps && C::kPerRow) || !columns_.wanted(column)) return;
      const int dense = dense_rows(column, first, Shape::kWarpRows);
      if (dense > 0) {
        Copies::store(columns_.address(column, geometry_.base() + first), rows(column) + first,
                      dense * sizeof(typename C::Stored));
      }
      if (dense < Shape::kWarpRows) {
        geometry_.template for_each_row<!C::kPerRow>(
            dense,
            [&](int row, const Place& place) { columns_.put(column, place, rows(column)[row]); },
            [](int) {});
      }
    });
  }

  template <class C>
  static typename C::Stored* rows(C /*column*/) {
    char* bytes = dynamic_shared() + C::kOffset * Shape::kStagedRows;
    return reinterpret_cast<typename C::Stored*>(bytes) + Shape::kHalo;
  }

  template <int kCount>
  static void read(int first, typename Op::Row (&values)[kCount]) {
    read_batch<typename Op::Inputs>(from(first), values);
    read_batch<typename Op::Derived>(from(first), values);
  }

  template <int kCount>
  static void write_derived(int first, const typename Op::Row (&values)[kCount]) {
    write_batch<typename Op::Derived>(from(first), values);
  }

  /// Outputs take the place of inputs, so these rows must have been read.
  template <int kCount>
  static void write(int first, const typename Op::Output (&values)[kCount]) {
    write_batch<typename Op::Outputs>(from(first), values);
  }

 private:
  static auto from(int first) {
    return [=](auto column) { return rows(column) + first; };
  }

  // How many of the column's `count` rows from `first` can move in bulk. The others move one by
  // one, into the same places, so results do not depend on alignment.
  template <class C>
  [[nodiscard]] int dense_rows(C column, int first, int count) const {
    const bool dense = C::kPerRow && columns_.views[C::kIndex].stride == 1 &&
                       reinterpret_cast<uint64_t>(columns_.address(column, 0)) % 16 == 0 &&
                       (C::kLag == 0 || geometry_.base() >= C::kLag);
    return dense ? lesser(greater(geometry_.packed_rows() - first, 0), count) & -16 : 0;
  }

  const Columns<Op>& columns_;
  const Geometry& geometry_;
};

}  // namespace scanjit::kernel
