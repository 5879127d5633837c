// Cuts one lane's rows into slices, and finds where they lie and which of them are heads.
#pragma once

#include "templates/placement/cursor.hpp"

namespace scanjit::kernel {

/// Consecutive rows in scan order.
struct alignas(16) Slice {
  int64_t row;
  int rows;
};

template <class Cursor>
class Slicer;

/// Cuts packed rows into slices, which may hold many segments.
template <>
class Slicer<PackedCursor> {
 public:
  struct PlacedSlice : Slice {
    [[nodiscard]] Place at(const Problem& /*problem*/, int i) const {
      return Place::packed(row + i);
    }
  };

  Slicer(const Problem& problem, int64_t segment)
      : segments_(problem.segments), segment_(segment), head_(segments_.offset(segment)) {}

  static PlacedSlice cut(const Slice& slice) { return {slice}; }

  /// A bit for each of the next rows, of which there are up to 32.
  uint32_t heads(const Slice& slice) {
    uint32_t heads = 0;
#pragma unroll 1
    for (; head_ < slice.row + slice.rows; head_ = segments_.offset(++segment_)) {
      if (head_ >= slice.row) heads |= 1U << (head_ - slice.row);
    }
    return heads;
  }

 private:
  const Segments& segments_;
  int64_t segment_;
  int64_t head_;
};

/// Cuts other rows into slices, each within one segment.
template <class Cursor>
class Slicer {
 public:
  struct PlacedSlice : Slice {
    StridedRows strided;

    [[nodiscard]] Place at(const Problem& problem, int i) const {
      return Cursor::Kind::resolve(problem.placement, strided.at(row + i));
    }
  };

  Slicer(const Problem& problem, int64_t segment) : cursor_(problem, segment) {}

  PlacedSlice cut(Slice slice) {
    cursor_.seek(slice.row);
    slice.rows = int(lesser<int64_t>(slice.rows, cursor_.strided().end - slice.row));
    return {slice, cursor_.strided()};
  }

  [[nodiscard]] uint32_t heads(const Slice& slice) const { return slice.row == cursor_.begin(); }

 private:
  Cursor cursor_;
};

}  // namespace scanjit::kernel
