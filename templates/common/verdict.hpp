// What can be wrong with segments or windows that only their values show.
#pragma once

#include "templates/common/types.hpp"

namespace scanjit::kernel {

/// Where several apply, the last of them is reported.
enum class Fault : uint8_t {
  None,
  Offsets,             ///< They do not start at 0, never decrease, and end at the number of rows.
  TooManySegments,     ///< More runs or groups than there is room for.
  OverlappingOutputs,  ///< Two ranges write the same row.
  RangeOutside,        ///< A range that is not empty leaves the input's or the output's rows.
  IdOutside,
  TooManyRows,  ///< With `keep`, overlapping ranges hold more rows than the outputs do.
  BadLag,       ///< Its rows are negative, or no whole number.
  Unordered,    ///< The column that a window is measured on decreases, or is NaN.
};

/// The outcome of arranging segments.
struct Verdict {
  int64_t segments;  ///< How many there are, even if that is too many.
  Fault fault;
  bool packed = false;  ///< Whether the rows turned out to lie in scan order.
};

}  // namespace scanjit::kernel
