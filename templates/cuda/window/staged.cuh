// How a block of a window's kernel divides its rows, and how they get into shared memory.
#pragma once

#include "templates/common/table.hpp"
#include "templates/cuda/warp.cuh"
#include "templates/placement/windows.hpp"

namespace scanjit::kernel {

inline int clamped(int64_t value, int least, int most) {
  return int(lesser<int64_t>(greater<int64_t>(value, least), most));
}

/// A block stages a chunk for each thread, which makes `kWindowLeaves` leaves of the tree. Its tile
/// is a little shorter, so that as many leaves hold all the starts, wherever those begin.
template <int Threads, int ChunkRows, int TileRows>
struct WindowShape {
  static constexpr int kThreads = Threads;
  static constexpr int kChunkRows = ChunkRows;
  static constexpr int kTileRows = TileRows;
  static constexpr int kStagedRows = kThreads * kChunkRows;
  static constexpr int kLeafChunks = kThreads / kWindowLeaves;
  static constexpr int kLeafRows = kLeafChunks * kChunkRows;
  /// Only an operator that is slow to compile has shorter chunks. It gets fewer copies of its maps.
  static constexpr bool kUnrolls = kChunkRows >= 8;

  /// The first row that is staged for windows that start at `start` or later.
  static int64_t staged_from(int64_t start) { return start & -kLeafRows; }
  /// Where a tile lies among those rows. Any gap between them counts as one leaf.
  static int lead(int64_t first, int64_t from) {
    return clamped(first - from, -kStagedRows, kStagedRows + kLeafRows);
  }
};

/// The rows that a block finishes begin so far into its tile, and end as far into the next. Full
/// windows then start with a chunk. A width in rows is the same for every row.
template <class Shape, class Op>
int tile_shift(const Run<Op>& run) {
  if constexpr (Op::Window::kMeasured || !Shape::kUnrolls) return 0;
  return int(uint64_t(Op::Window::width({}, run.uniforms) - 1) % Shape::kChunkRows);
}

/// Records for some chunks. A gap after each keeps the lanes on different banks.
template <class Record, class Members, int kChunkRows, int kChunks>
class Chunks {
 public:
  static constexpr int kRows = kChunks * kChunkRows;

  [[nodiscard]] Record operator[](uint32_t row) const { return table_.get(row + row / kChunkRows); }
  [[nodiscard]] Record get(int chunk, int at) const {
    return table_.get(chunk * (kChunkRows + 1) + at);
  }

  /// These two are for this thread's chunk.
  [[nodiscard]] Record get(int at) const { return get(thread_index(), at); }
  void set(int at, const Record& record) {
    table_.set(thread_index() * (kChunkRows + 1) + at, record);
  }

  /// And these for its share of its warp's, in which neighbouring lanes have neighbouring rows.
  [[nodiscard]] Record get_moved(int turn) const { return table_.get(moved_place(turn)); }
  void set_moved(int turn, const Record& record) { table_.set(moved_place(turn), record); }
  static int moved_row(int turn) {
    return (thread_index() & -kLanes) * kChunkRows + (thread_index() & (kLanes - 1)) +
           turn * kLanes;
  }

 private:
  static int moved_place(int turn) {
    const uint32_t first = moved_row(0);
    return int(first + first / kChunkRows) + turn * (kLanes + kLanes / kChunkRows);
  }

  Table<Record, Members, kChunks*(kChunkRows + 1)> table_;
};

template <class Op, int kChunkRows, int kChunks>
using RowChunks = Chunks<typename Op::Row, typename Op::RowFields, kChunkRows, kChunks>;

/// Whether the rows of those columns lie side by side, so that one address leads to many.
template <class Op, class... C>
bool are_dense(const Columns<Op>& columns, List<C...> /*some*/) {
  return !Op::kMapped &&
         ((!columns.wanted(C{}) || columns.views[C::kIndex].stride == columns.kDense) && ...);
}

/// Fills each of `staged` from its row `first`, with all their loads under way at once. Rows that
/// do not exist are zeros. `rows` is near them. Only what `kept` gives of a row is read.
template <int kChunkRows, class Op, class Staged, int kParts>
void stage_rows(const Run<Op>& run, SegmentRows<Op> rows, Staged* const (&staged)[kParts],
                const int64_t (&first)[kParts], auto kept) {
  using Row = typename Op::Row;
  const int own = Staged::moved_row(0);
  if (are_dense(run.columns, typename Op::Inputs{}) &&
      greater(first[0], first[kParts - 1]) + Staged::kRows <= total_rows(run)) {
    Row values[kParts][kChunkRows]{};
    Op::Inputs::each([&](auto column) {
#pragma unroll
      for (int part = 0; part < kParts; ++part) {
        const auto* from = run.columns.address(column, first[part]) + own * Columns<Op>::kDense;
#pragma unroll
        for (int turn = 0; turn < kChunkRows; ++turn)
          column.set(values[part][turn], value_at(from + turn * kLanes * Columns<Op>::kDense));
      }
    });
#pragma unroll
    for (int i = 0; i < kParts * kChunkRows; ++i)
      staged[i / kChunkRows]->set_moved(i % kChunkRows,
                                        kept(values[i / kChunkRows][i % kChunkRows]));
    return;
  }
  constexpr int kAtOnce = 2;
#pragma unroll 1
  for (int turn = 0; turn < kChunkRows; turn += kAtOnce) {
    Row values[kParts * kAtOnce]{};
#pragma unroll
    for (int i = 0; i < kParts * kAtOnce; ++i) {
      const int64_t row = first[i / kAtOnce] + Staged::moved_row(turn + i % kAtOnce);
      if (row < total_rows(run)) values[i] = kept(rows.anywhere(row));
    }
#pragma unroll
    for (int i = 0; i < kParts * kAtOnce; ++i)
      staged[i / kAtOnce]->set_moved(turn + i % kAtOnce, values[i]);
  }
}

/// The other way, for those of the staged outputs from `begin` up to `end`.
template <int kChunkRows, class Op, class Staged>
void store_rows(const Run<Op>& run, SegmentRows<Op> rows, const Staged& staged, int64_t first,
                int begin, int end) {
  const int own = Staged::moved_row(0);
  const auto is_wanted = [&](int turn) {
    return uint32_t(own + turn * kLanes - begin) < uint32_t(end - begin);
  };
  if (are_dense(run.columns, typename Op::Outputs{})) {
    Op::Outputs::each([&](auto column) {
      if (!run.columns.wanted(column)) return;
      auto* to = run.columns.address(column, first + own);
      const auto put = [&](int turn) {
        to[turn * kLanes * Columns<Op>::kDense] = column.get(staged.get_moved(turn));
      };
      if (is_wanted(0) && is_wanted(kChunkRows - 1)) {
#pragma unroll
        for (int turn = 0; turn < kChunkRows; ++turn) put(turn);
      } else {
#pragma unroll
        for (int turn = 0; turn < kChunkRows; ++turn) {
          if (is_wanted(turn)) put(turn);
        }
      }
    });
    return;
  }
#pragma unroll 1
  for (int turn = 0; turn < kChunkRows; ++turn) {
    if (!is_wanted(turn)) continue;
    if constexpr (Op::kMapped) rows.find(first + own + turn * kLanes);
    rows.store(first + own + turn * kLanes, staged.get_moved(turn));
  }
}

/// Of this thread's chunk.
template <class Op, int kChunkRows>
auto map_of(const auto& staged, const typename Op::Uniforms& uniforms) {
  using Window = typename Op::Window;
  auto map = Window::encode(staged.get(0), uniforms);
#pragma unroll
  for (int at = 1; at < kChunkRows; ++at)
    map = Window::compose(map, Window::encode(staged.get(at), uniforms), uniforms);
  return map;
}

/// Calls `keep(at, state)` with the state at the end of a chunk from each `row(at)` of it as a
/// start. Gives the chunk's map.
template <class Op, int kChunkRows>
auto run_starts(auto row, auto keep, const typename Op::Uniforms& uniforms) {
  using Window = typename Op::Window;
  keep(kChunkRows - 1, Op::start(row(kChunkRows - 1), uniforms));
  auto map = Window::encode(row(kChunkRows - 1), uniforms);
#pragma unroll
  for (int at = kChunkRows - 2; at >= 0; --at) {
    keep(at, Window::decode(map, Op::start(row(at), uniforms), uniforms));
    map = Window::compose(Window::encode(row(at), uniforms), map, uniforms);
  }
  return map;
}

}  // namespace scanjit::kernel
