// Cuts one lane's rows into slices, and finds where they lie and which of them are heads.
#pragma once

#include "templates/placement/cursor.hpp"

namespace scanjit::kernel {

/// Room for some consecutive rows in scan order, from a multiple of that many. Those from `from`
/// up to `to` are in use.
struct alignas(16) Slice {
  int64_t base;
  int from;
  int to;
};

template <class Cursor>
class Slicer;

/// For packed rows, whose slices may hold many segments.
template <>
class Slicer<PackedCursor> {
 public:
  struct PlacedSlice : Slice {
    [[nodiscard]] Place at(const Problem& /*problem*/, int i) const {
      return Place::packed(base + i);
    }
  };

  Slicer(const Problem& problem, int64_t segment, int64_t row)
      : segments_(problem.segments), segment_(segment), head_(row) {}

  /// How far the rows from `row` towards `end` can be placed alike.
  static int64_t reach(int64_t /*row*/, int64_t end) { return end; }
  static PlacedSlice place(const Slice& slice) { return {slice}; }

  /// A bit for each row of the next slice.
  uint32_t heads(const Slice& slice) {
    uint32_t heads = 0;
#pragma unroll 1
    for (; head_ < slice.base + slice.to; head_ = segments_.offset(++segment_))
      heads |= 1U << (head_ - slice.base);
    return heads;
  }

 private:
  const Segments& segments_;
  int64_t segment_;
  int64_t head_;
};

/// For other rows, whose slices each lie within one segment.
template <class Cursor>
class Slicer {
 public:
  struct PlacedSlice : Slice {
    StridedRows strided;

    [[nodiscard]] Place at(const Problem& problem, int i) const {
      return Cursor::Kind::resolve(problem.placement, strided.at(base + i));
    }
  };

  Slicer(const Problem& problem, int64_t segment, int64_t /*row*/) : cursor_(problem, segment) {}

  int64_t reach(int64_t row, int64_t end) {
    cursor_.seek(row);
    return lesser(end, cursor_.strided().end);
  }
  [[nodiscard]] PlacedSlice place(const Slice& slice) const { return {slice, cursor_.strided()}; }

  [[nodiscard]] uint32_t heads(const Slice& slice) const {
    return uint32_t{slice.base + slice.from == cursor_.begin()} << slice.from;
  }

 private:
  Cursor cursor_;
};

}  // namespace scanjit::kernel
