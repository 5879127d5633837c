// Which rows a block takes, and which thread moves which of them.
#pragma once

#include "templates/cuda/lines.cuh"
#include "templates/cuda/mapped.cuh"

namespace scanjit::kernel {

/// A block is one tile: a span of rows in scan order, whatever the segments.
template <class Op, class Shape>
class Span {
 public:
  static constexpr bool kIsSpan = true;
  static constexpr int kTileWarps = Shape::kWarps;

  Span(const Problem& problem, int64_t ticket)
      : problem_(problem),
        tile_(ticket),
        base_(ticket * Shape::kRows - lead(problem)),
        size_(int(greater<int64_t>(0, lesser<int64_t>(Shape::kRows, rows(problem) - base_)))) {}

  /// The rows that the first tile has before row 0. Each of them counts as a head.
  static int lead(const Problem& problem) { return Op::kMirrored ? problem.lead : 0; }
  static int64_t count(const Problem& problem) {
    return divide_up<int64_t>(problem.live_rows() + lead(problem), Shape::kRows);
  }

  [[nodiscard]] const Lines& lines() const { return problem_.placement.lines; }
  [[nodiscard]] bool exists() const { return tile_ < problem_.tiles && size_ > 0; }
  [[nodiscard]] bool is_last() const { return base_ + size_ == rows(problem_); }
  [[nodiscard]] int64_t tile() const { return tile_; }
  [[nodiscard]] int64_t base() const { return base_; }
  [[nodiscard]] int size() const { return size_; }

  /// Of this thread's chunk: its first staged row, and how many of its rows exist.
  static int chunk_first() { return thread_index() * Shape::kChunkRows; }
  [[nodiscard]] int chunk_rows() const {
    return greater(0, lesser(Shape::kChunkRows, size_ - chunk_first()));
  }

  /// Those of its segment. Whatever the offsets hold, this reads none out of bounds.
  [[nodiscard]] int rows_before_chunk() const {
    const int64_t row = base_ + chunk_first();
    const int64_t next = problem_.segments.search(row + 1, problem_.first_segment[tile_],
                                                  problem_.first_segment[tile_ + 1]);
    return int(row - problem_.segments.offset(greater<int64_t>(next - 1, 0))) & 0x7fffffff;
  }

  /// These three go by the offsets. Without any, they know of no head but the first. Whether this
  /// thread's chunk lies before the tile's first head; whether the tile before has a head; and, if
  /// this one has none, how many tiles back the last is.
  [[nodiscard]] bool chunk_is_blind() const {
    const int64_t head = problem_.segments.offset(problem_.first_segment[tile_]);
    return base_ + chunk_first() + Shape::kChunkRows <= head;
  }
  [[nodiscard]] bool follows_head() const {
    return problem_.first_segment[greater<int64_t>(tile_ - 1, 0)] < problem_.first_segment[tile_];
  }
  [[nodiscard]] int64_t tiles_since_head() const {
    const int64_t head = problem_.segments.offset(problem_.first_segment[tile_] - 1);
    return tile_ - (head + lead(problem_)) / Shape::kRows;
  }

  /// How many staged rows lie side by side from row `base()` of the columns.
  [[nodiscard]] int packed_rows() const {
    if constexpr (Op::Cursor::kMoves)
      return !Op::Cursor::kReverse && Op::kAxes == 0 && problem_.verdict->packed ? size_ : 0;
    return size_;
  }

  /// A warp moves its own rows.
  static void sync_movers() { sync_warp(); }

  /// Visits the staged rows that exist with their places, and the others with `absent`. It leaves
  /// out the warp's first `packed`, and for a segment's outputs perhaps any that do not end a
  /// segment.
  template <Moved kMoved, int kUnrolled, class Visit, class Absent>
  void for_each_row(int packed, Visit visit, Absent absent) const {
    const int first = warp_index() * Shape::kWarpRows;
    const int end = first + Shape::kWarpRows;
    const int leading = tile_ == 0 ? lead(problem_) : 0;
    for_each<kMoved, kUnrolled>(greater(first + packed, leading), lesser(end, size_), visit);
    for_each_lane_row(first, leading, absent);
    for_each_lane_row(greater(first, size_), end, absent);
  }

  template <Moved kMoved, class Visit, class Absent>
  void for_each_halo_row(Visit visit, Absent absent) const {
    if (warp_index() != 0) return;
    const int first = int(greater<int64_t>(-Shape::kHalo, -base_));
    for_each<kMoved, 1>(first, 0, visit);
    for_each_lane_row(-Shape::kHalo, first, absent);
  }

 private:
  static int64_t rows(const Problem& problem) {
    return Op::kMapped ? problem.live_rows() : problem.rows;
  }

  template <class Visit>
  static void for_each_lane_row(int begin, int end, Visit visit) {
#pragma unroll 1
    for (int row = begin + lane_index(); row < end; row += kLanes) visit(row);
  }

  template <Moved kMoved, int kUnrolled, class Visit>
  void for_each(int begin, int end, Visit visit) const {
    if constexpr (!Op::kMapped) {
      for_each_lane_row(begin, end, [&](int row) { visit(row, Place::packed(base_ + row)); });
    } else if (begin < end) {
      const int64_t first =
          problem_.segments.holding(base_ + begin, problem_.first_segment[tile_] - 1);
      for_each_mapped_row<typename Op::Cursor, kMoved, kUnrolled>(problem_, first, base_, begin,
                                                                  end, visit);
    }
  }

  const Problem& problem_;
  int64_t tile_;
  int64_t base_;
  int size_;
};

template <class Op, class Shape>
struct TileRows;

/// A thread reads `Batch` rows of a column with one instruction. It has an odd number of batches,
/// which keeps the lanes of a warp on different banks. `Halo` rows before the tile are staged too,
/// and `Padding` rows between warps keep crosswise moves on different banks.
template <template <class, class> class Layout, int Threads, int Batch, int Batches, int Halo,
          int Padding>
struct TileShape {
  template <class Op>
  using Geometry = Layout<Op, TileShape>;
  template <class Op>
  using Rows = TileRows<Op, TileShape>;

  static constexpr int kThreads = Threads;
  static constexpr int kWarps = Threads / kLanes;
  static constexpr int kBatch = Batch;
  static constexpr int kChunkRows = Batch * Batches;
  static constexpr int kWarpRows = kLanes * kChunkRows;
  static constexpr int kRows = Threads * kChunkRows;
  static constexpr int kHalo = Halo;
  static constexpr int kPadding = Padding;
  static constexpr int kStagedRows = Halo + kRows + divide_up(kWarps * Padding, 16) * 16;
  static_assert(Batches % 2 == 1 && kChunkRows < 64 && Halo % 32 == 0 && kStagedRows % 16 == 0);
};

}  // namespace scanjit::kernel
