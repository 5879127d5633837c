// The geometries for a few long lines that interleave. Each is one segment, with tiles of its own.
#pragma once

#include "templates/cuda/mapped.cuh"

namespace scanjit::kernel {

/// Its rows from `first` on.
template <class Op>
StridedRows rows_of_line(const Problem& problem, int64_t line, int64_t first) {
  const Lines& lines = problem.placement.lines;
  return {first, first, 1, 0, lines.rows - first, lines.numbered<Op::kAxes>(line), -first};
}

/// Each warp is a tile of its own, and a block's warps cover the same steps of
/// neighbouring segments. Rows move crosswise: neighbouring threads take neighbouring segments.
template <class Op, class Shape>
class LineTiles {
 public:
  static constexpr bool kIsSpan = false;
  static constexpr int kTileWarps = 1;

  // Tickets go across all the segments first, so that blocks which share cache lines run together.
  LineTiles(const Problem& problem, int64_t ticket) : problem_(problem), warp_(warp_index()) {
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
  [[nodiscard]] const Lines& lines() const { return problem_.placement.lines; }

  [[nodiscard]] int chunk_first() const {
    return thread_index() * Shape::kChunkRows + warp_ * Shape::kPadding;
  }
  [[nodiscard]] int chunk_rows() const {
    return greater(0, lesser(Shape::kChunkRows, size(warp_) - lane_index() * Shape::kChunkRows));
  }

  [[nodiscard]] int rows_before_chunk() const {
    return int(along_ * kLanes + lane_index()) * Shape::kChunkRows;
  }

  static int packed_rows() { return 0; }
  static void sync_movers() { sync_block(); }

  template <Moved kMoved, int kUnrolled, class Visit, class Absent>
  void for_each_row(int /*packed*/, Visit visit, Absent absent) const {
    const int line = thread_index() % Shape::kWarps;
    const int staged = line * (Shape::kWarpRows + Shape::kPadding);
    const int rows = size(line);
    const StridedRows strided =
        rows_of_line<Op>(problem_, first_segment_ + line, along_ * Shape::kWarpRows);
    int row = thread_index() / Shape::kWarps;
    if constexpr (kMoved == Moved::SegmentOutputs) {
      if (row == 0 && rows > 0) visit(staged + rows - 1, strided.at(rows - 1));
      return;
    }
#pragma unroll(2 * kUnrolled)
    for (; row < rows; row += kLanes) visit(staged + row, strided.at(row));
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

/// One tile of `LineTiles`, as a block of its own. That is how a repair takes them.
template <class Op, class Shape>
class LineTile {
 public:
  static constexpr bool kIsSpan = false;
  static constexpr int kTileWarps = 1;

  LineTile(const Problem& problem, int64_t tile)
      : problem_(problem),
        segment_(uint32_t(tile) / uint32_t(problem.line_tiles)),
        along_(uint32_t(tile) % uint32_t(problem.line_tiles)),
        size_(int(lesser<int64_t>(Shape::kRows, problem.segments.length - along_ * Shape::kRows))) {
  }

  static int64_t count(const Problem& problem) {
    return problem.segments.count * problem.line_tiles;
  }

  [[nodiscard]] bool starts_segments() const { return along_ == 0; }
  [[nodiscard]] int64_t tile() const { return segment_ * problem_.line_tiles + along_; }
  static int64_t base() { return 0; }
  [[nodiscard]] const Lines& lines() const { return problem_.placement.lines; }
  [[nodiscard]] int size() const { return size_; }

  static int chunk_first() { return thread_index() * Shape::kChunkRows; }
  [[nodiscard]] int chunk_rows() const {
    return greater(0, lesser(Shape::kChunkRows, size_ - chunk_first()));
  }

  [[nodiscard]] int rows_before_chunk() const { return int(along_ * Shape::kRows) + chunk_first(); }

  [[nodiscard]] bool chunk_is_blind() const { return along_ > 0; }
  [[nodiscard]] bool follows_head() const { return along_ == 1; }
  [[nodiscard]] int64_t tiles_since_head() const { return along_; }

  static int packed_rows() { return 0; }
  static void sync_movers() { sync_warp(); }

  template <Moved kMoved, int kUnrolled, class Visit, class Absent>
  void for_each_row(int /*packed*/, Visit visit, Absent absent) const {
    const StridedRows strided = rows_of_line<Op>(problem_, segment_, along_ * Shape::kRows);
#pragma unroll 1
    for (int row = lane_index(); row < Shape::kRows; row += kLanes)
      row < size_ ? visit(row, strided.at(row)) : absent(row);
  }

 private:
  const Problem& problem_;
  int64_t segment_;
  int64_t along_;
  int size_;
};

}  // namespace scanjit::kernel
