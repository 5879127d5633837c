// Follows rows in scan order to their places in the caller's columns.
#pragma once

#include "templates/common/arguments.hpp"

namespace scanjit::kernel {

struct Place {
  int64_t input;
  int64_t output;
  int64_t segment;
  bool last;  ///< Of its segment.
};

/// For kernels whose rows are packed and that need no segment's number.
struct PackedCursor {
  PackedCursor(const Problem& /*problem*/, int64_t /*near*/) {}
  void enter(int64_t /*segment*/) {}
  [[nodiscard]] static Place at(int64_t row) { return {row, row, 0, false}; }
  static Place seek(int64_t row) { return at(row); }
};

/// Where one segment's rows are, before any index.
struct Course {
  int64_t input;  ///< Where row 0 of the scan order would be, if the segment reached that far.
  int64_t output;
  int64_t step;
  int64_t segment;
  int64_t end;

  [[nodiscard]] Place at(int64_t row) const {
    return {input + row * step, output + row * step, segment, row == end - 1};
  }
};

inline Place indexed(const Problem& problem, Place place) {
  if (problem.placement.index != nullptr)
    place.input = place.output = problem.placement.index[place.input];
  return place;
}

/// The offsets must have been validated.
class MappedCursor {
 public:
  /// The nearer `near` is to the segment of the first row sought, the shorter that search.
  MappedCursor(const Problem& problem, int64_t near)
      : problem_(problem), course_{0, 0, 0, near, 0} {}

  void enter(int64_t segment) {
    const Placement& placement = problem_.placement;
    begin_ = problem_.segments.offset(segment);
    const int64_t end = problem_.segments.offset(segment + 1);
    int64_t input = begin_;
    int64_t output = begin_;
    if (placement.kind == Placement::Kind::Ranges) {
      input = placement.begins.offset(segment);
      output = placement.output_begins.offset(segment);
    } else if (placement.kind == Placement::Kind::Axis) {
      const int64_t outer = segment / placement.inner;
      input = output = outer * placement.outer_stride +
                       (segment - outer * placement.inner) * placement.inner_stride;
    }
    const int64_t step = placement.reverse ? -placement.step : placement.step;
    const int64_t passed = (placement.reverse ? end - 1 : begin_) * step;
    course_ = {input - passed, output - passed, step, segment, end};
  }

  /// These three are of the segment that was last entered.
  [[nodiscard]] int64_t begin() const { return begin_; }
  [[nodiscard]] const Course& course() const { return course_; }
  [[nodiscard]] Place at(int64_t row) const { return indexed(problem_, course_.at(row)); }

  /// Rows must be sought in increasing order.
  Place seek(int64_t row) {
    if (row >= course_.end) enter(problem_.segments.holding(row, course_.segment));
    return at(row);
  }

 private:
  const Problem& problem_;
  Course course_;
  int64_t begin_ = 0;
};

}  // namespace scanjit::kernel
