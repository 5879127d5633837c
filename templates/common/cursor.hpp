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

/// The offsets must have been validated.
class MappedCursor {
 public:
  /// The nearer `near` is to the segment of the first row sought, the shorter that search.
  MappedCursor(const Problem& problem, int64_t near) : problem_(problem), segment_(near) {}

  void enter(int64_t segment) {
    const Placement& placement = problem_.placement;
    const int64_t begin = problem_.segments.offset(segment);
    segment_ = segment;
    end_ = problem_.segments.offset(segment + 1);

    input_ = output_ = begin;
    if (placement.kind == Placement::Kind::Ranges) {
      input_ = placement.begins.offset(segment);
      output_ = placement.output_begins.offset(segment);
    } else if (placement.kind == Placement::Kind::Axis) {
      const int64_t outer = segment / placement.inner;
      input_ = output_ = outer * placement.outer_stride +
                         (segment - outer * placement.inner) * placement.inner_stride;
    }
    // From here on, `input_` and `output_` are where row 0 would be if the segment reached it.
    step_ = placement.reverse ? -placement.step : placement.step;
    const int64_t start = placement.reverse ? end_ - 1 : begin;
    input_ -= start * step_;
    output_ -= start * step_;
  }

  /// `row` is in the segment that was last entered. `along` is for rows that are not Indexed.
  [[nodiscard]] Place along(int64_t row) const {
    return {input_ + row * step_, output_ + row * step_, segment_, row == end_ - 1};
  }
  [[nodiscard]] Place at(int64_t row) const {
    Place place = along(row);
    if (problem_.placement.kind == Placement::Kind::Indexed)
      place.input = place.output = problem_.placement.index[place.input];
    return place;
  }

  /// Rows must be sought in increasing order.
  Place seek(int64_t row) {
    if (row >= end_) enter(problem_.segments.holding(row, segment_));
    return at(row);
  }

 private:
  const Problem& problem_;
  int64_t segment_;
  int64_t end_ = 0;
  int64_t input_ = 0;
  int64_t output_ = 0;
  int64_t step_ = 0;
};

}  // namespace scanjit::kernel
