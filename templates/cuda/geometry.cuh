// Which rows a block takes, and which thread moves which of them.
#pragma once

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
        base_(ticket * Shape::kRows),
        size_(int(greater<int64_t>(0, lesser<int64_t>(Shape::kRows, rows(problem) - base_)))) {}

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

  /// How many staged rows lie side by side from row `base()` of the columns.
  [[nodiscard]] int packed_rows() const { return Op::Cursor::kMoves ? 0 : size_; }

  /// A warp moves its own rows.
  static void sync_movers() { sync_warp(); }

  /// Visits the staged rows that exist with their places, and the others with `absent`. It leaves
  /// out the warp's first `packed`, and with `kLastOnly` perhaps any that do not end a segment.
  template <bool kLastOnly, class Visit, class Absent>
  void for_each_row(int packed, Visit visit, Absent absent) const {
    const int first = warp_index() * Shape::kWarpRows;
    const int end = first + Shape::kWarpRows;
    for_each<kLastOnly>(first + packed, lesser(end, size_), visit);
    for_each_lane_row(greater(first, size_), end, absent);
  }

  template <class Visit, class Absent>
  void for_each_halo_row(Visit visit, Absent absent) const {
    if (warp_index() != 0) return;
    const int first = int(greater<int64_t>(-Shape::kHalo, -base_));
    for_each<false>(first, 0, visit);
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

  template <bool kLastOnly, class Visit>
  void for_each(int begin, int end, Visit visit) const {
    if constexpr (!Op::kMapped) {
      for_each_lane_row(begin, end, [&](int row) { visit(row, Place::packed(base_ + row)); });
    } else if (begin < end) {
      const int64_t first =
          problem_.segments.holding(base_ + begin, problem_.first_segment[tile_] - 1);
      for_each_mapped_row<typename Op::Cursor, kLastOnly>(problem_, first, base_, begin, end,
                                                          visit);
    }
  }

  const Problem& problem_;
  int64_t tile_;
  int64_t base_;
  int size_;
};

/// For a strided axis. Each warp is a tile of its own, and a block's warps cover the same steps of
/// neighbouring segments. Rows move crosswise: neighbouring threads take neighbouring segments.
template <class Op, class Shape>
class Lines {
 public:
  static constexpr bool kIsSpan = false;
  static constexpr int kTileWarps = 1;

  // Tickets go across all the segments first, so that blocks which share cache lines run together.
  Lines(const Problem& problem, int64_t ticket) : problem_(problem), warp_(warp_index()) {
    const auto bands = uint32_t(divide_up<int64_t>(problem.segments.count, Shape::kWarps));
    along_ = uint32_t(ticket) / bands;
    first_segment_ = int64_t{uint32_t(ticket) % bands} * Shape::kWarps;
  }

  [[nodiscard]] bool exists() const { return along_ < problem_.line_tiles; }
  [[nodiscard]] bool starts_segments() const { return along_ == 0; }
  [[nodiscard]] int64_t tile() const {
    return (first_segment_ + warp_) * problem_.line_tiles + along_;
  }
  static int64_t base() { return 0; }

  [[nodiscard]] int chunk_first() const {
    return thread_index() * Shape::kChunkRows + warp_ * Shape::kPadding;
  }
  [[nodiscard]] int chunk_rows() const {
    return greater(0, lesser(Shape::kChunkRows, size(warp_) - lane_index() * Shape::kChunkRows));
  }

  static int packed_rows() { return 0; }
  static void sync_movers() { sync_block(); }

  template <bool kLastOnly, class Visit, class Absent>
  void for_each_row(int /*packed*/, Visit visit, Absent absent) const {
    const int line = thread_index() % Shape::kWarps;
    const int64_t segment = first_segment_ + line;
    const int64_t base = segment * problem_.segments.length + along_ * Shape::kWarpRows;
    const int staged = line * (Shape::kWarpRows + Shape::kPadding);
    const int rows = size(line);
    typename Op::Cursor cursor(problem_, segment);
    cursor.enter(segment);
    int row = thread_index() / Shape::kWarps;
#pragma unroll 4
    for (; row < rows; row += kLanes) visit(staged + row, cursor.strided().at(base + row));
#pragma unroll 1
    for (; row < Shape::kWarpRows; row += kLanes) absent(staged + row);
  }

 private:
  [[nodiscard]] int size(int line) const {
    if (first_segment_ + line >= problem_.segments.count) return 0;
    return int(
        lesser<int64_t>(Shape::kWarpRows, problem_.segments.length - along_ * Shape::kWarpRows));
  }

  const Problem& problem_;
  int warp_;
  int64_t along_;
  int64_t first_segment_;
};

/// A thread reads `Batch` rows of a column with one instruction. It has an odd number of batches,
/// which keeps the lanes of a warp on different banks. `Halo` rows before the tile are staged too,
/// and `Padding` rows between warps keep crosswise moves on different banks.
template <template <class, class> class Layout, int Threads, int Batch, int Batches, int Halo,
          int Padding>
struct TileShape {
  template <class Op>
  using Geometry = Layout<Op, TileShape>;

  static constexpr int kThreads = Threads;
  static constexpr int kWarps = Threads / kLanes;
  static constexpr int kBatch = Batch;
  static constexpr int kChunkRows = Batch * Batches;
  static constexpr int kWarpRows = kLanes * kChunkRows;
  static constexpr int kRows = Threads * kChunkRows;
  static constexpr int kHalo = Halo;
  static constexpr int kPadding = Padding;
  static constexpr int kStagedRows = Halo + kRows + kWarps * Padding;
  static_assert(Batches % 2 == 1 && kChunkRows < 64 && Halo % 32 == 0 && kStagedRows % 16 == 0);
};

}  // namespace scanjit::kernel
