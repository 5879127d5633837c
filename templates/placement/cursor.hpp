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

  [[nodiscard]] Place at(int64_t row) const {
    return {input + row * step, output + row * step, segment, row == end - 1};
  }
};

enum class Direction { Forward, Reverse };

/// The offsets must have been validated.
template <class Rows, Direction kDirection>
class MappedCursor {
 public:
  using Kind = Rows;
  static constexpr bool kReverse = kDirection == Direction::Reverse;
  /// Whether scan order differs from the order in memory.
  static constexpr bool kMoves = Kind::kMoves || kReverse;

  /// The nearer `near` is to the segment of the first row sought, the shorter that search.
  MappedCursor(const Problem& problem, int64_t near)
      : problem_(problem), strided_{0, 0, directed(Kind::step(problem.placement)), near, 0} {}

  /// For loops that take rows in the order of memory: a step, and the `at`th of `count` rows.
  static int64_t directed(int64_t step) { return kReverse ? -step : step; }
  static int64_t directed(int64_t at, int64_t count) { return kReverse ? count - 1 - at : at; }

  void enter(int64_t segment) {
    begin_ = problem_.segments.offset(segment);
    const int64_t end = problem_.segments.offset(segment + 1);
    const auto [input, output] = Kind::origin(problem_.placement, segment, begin_);
    const int64_t step = directed(Kind::step(problem_.placement));
    const int64_t passed = (kReverse ? end - 1 : begin_) * step;
    strided_ = {input - passed, output - passed, step, segment, end};
  }

  /// These three are of the segment that was last entered.
  [[nodiscard]] int64_t begin() const { return begin_; }
  [[nodiscard]] const StridedRows& strided() const { return strided_; }
  [[nodiscard]] Place at(int64_t row) const {
    return Kind::resolve(problem_.placement, strided_.at(row));
  }

  /// Rows must be sought in increasing order.
  Place seek(int64_t row) {
    if (row >= strided_.end) enter(problem_.segments.holding(row, strided_.segment));
    return at(row);
  }

 private:
  const Problem& problem_;
  StridedRows strided_;
  int64_t begin_ = 0;
};

}  // namespace scanjit::kernel
