// The ways in which segments can lie along a line. A kernel is compiled for one of them.
#pragma once

#include "templates/common/arguments.hpp"

namespace scanjit::kernel {

/// A segment's first row in the inputs and in the outputs.
struct Origin {
  int64_t input;
  int64_t output;
};

/// End to end. The other kinds replace what they do differently.
struct PackedRows {
  static constexpr bool kMoves = false;
  static constexpr bool kIndexed = false;

  /// `begin` is where the segment starts in scan order.
  static Origin origin(const Placement& /*placement*/, int64_t /*segment*/, int64_t begin) {
    return {begin, begin};
  }
  static Place resolve(const Placement& /*placement*/, Place place) { return place; }
};

/// Anywhere, with an index that lists them end to end.
struct IndexedRows : PackedRows {
  static constexpr bool kMoves = true;
  static constexpr bool kIndexed = true;

  static Place resolve(const Placement& placement, Place place) {
    place.input = place.output = placement.index[place.input];
    return place;
  }
};

/// Each segment's rows together, from a row of its own.
struct RangeRows : PackedRows {
  static constexpr bool kMoves = true;

  static Origin origin(const Placement& placement, int64_t segment, int64_t /*begin*/) {
    return {placement.begins.offset(segment), placement.output_begins.offset(segment)};
  }
};

}  // namespace scanjit::kernel
