// Follows rows in scan order to their places in the caller's columns. Direction lives here, so no
// kernel's body asks which way it runs.
#pragma once

#include "templates/placement/kinds.hpp"

namespace scanjit::kernel {

/// For kernels whose rows are packed and that need no segment's number.
struct PackedCursor {
  static constexpr bool kMoves = false;

  PackedCursor(const Problem& /*problem*/, int64_t /*near*/) {}
  void enter(int64_t /*segment*/) {}
  [[nodiscard]] static Place at(int64_t row) { return Place::packed(row); }
  static Place seek(int64_t row) { return at(row); }
};

/// Where one segment's rows are, before any index.
struct StridedRows {
  int64_t input;  ///< Where row 0 of the scan order would be, if the segment reached that far.
  int64_t output;
  int64_t step;
  int64_t segment;
  int64_t end;
  Line line{};
  int64_t line_begin = 0;

  [[nodiscard]] Place at(int64_t row) const {
    return {input + row * step, output + row * step, segment, row == end - 1, line,
            row - line_begin};
  }
};

enum class Direction {
  Forward,
  Reverse,   ///< Each segment from its end.
  Mirrored,  ///< All of them from the end, which the views and the offsets see to.
};

/// The offsets must have been validated. With `Axes`, they run through all the lines in turn.
template <class Rows, Direction kDirection, int Axes>
class MappedCursor {
 public:
  using Kind = Rows;
  static constexpr int kAxes = Axes;
  static constexpr bool kReverse = kDirection == Direction::Reverse;
  /// Whether scan order differs from the order in memory, along a line.
  static constexpr bool kMoves = Kind::kMoves || kReverse;

  /// The nearer `near` is to the segment of the first row sought, the shorter that search.
  MappedCursor(const Problem& problem, int64_t near)
      : problem_(problem), strided_{0, 0, kReverse ? -1 : 1, 0, 0}, segment_(near) {
    if constexpr (kAxes > 0 || kDirection == Direction::Mirrored)
      in_line_ = problem.live_segments();
    if constexpr (kAxes > 0) in_line_ = quotient(in_line_, problem.placement.lines.count);
  }

  /// For loops that take rows in the order of memory: the `at`th of `count`.
  static int64_t directed(int64_t at, int64_t count) { return kReverse ? count - 1 - at : at; }

  void enter(int64_t segment) {
    const Segments& segments = problem_.segments;
    segment_ = segment;
    begin_ = segments.offset(segment);
    strided_.end = segments.offset(segment + 1);
    int64_t& line_begin = strided_.line_begin;
    if constexpr (kAxes > 0) {
      const int64_t line = in_line_ == 1 ? segment : segment / in_line_;
      strided_.line = problem_.placement.lines.numbered<kAxes>(line);
      segment -= line * in_line_;
      line_begin = segments.offset(line * in_line_);
    }
    const auto [input, output] = Kind::origin(problem_.placement, segment, begin_ - line_begin);
    const int64_t passed = kReverse ? 1 - strided_.end : begin_;
    strided_.input = input - passed;
    strided_.output = output - passed;
    strided_.segment = kDirection == Direction::Mirrored ? in_line_ - 1 - segment : segment;
  }

  /// These four are of the segment that was last entered.
  [[nodiscard]] int64_t begin() const { return begin_; }
  [[nodiscard]] const StridedRows& strided() const { return strided_; }
  [[nodiscard]] Place of_segment() const { return {0, 0, strided_.segment, true, strided_.line}; }
  [[nodiscard]] Place at(int64_t row) const {
    return Kind::resolve(problem_.placement, strided_.at(row));
  }

  /// Rows must be sought in increasing order.
  Place seek(int64_t row) {
    if (row >= strided_.end) enter(problem_.segments.holding(row, segment_));
    return at(row);
  }

 private:
  // Most lines are one segment, and a division is slow.
  static int64_t quotient(int64_t segments, int64_t lines) {
    return segments == lines ? 1 : segments / lines;
  }

  const Problem& problem_;
  StridedRows strided_;
  int64_t segment_;
  int64_t begin_ = 0;
  int64_t in_line_ = 0;  // The segments of each line.
};

}  // namespace scanjit::kernel
