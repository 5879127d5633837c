// Segments in a form that kernels cannot read as it is. engine/segments turns them into offsets.
#pragma once

#include <cstdint>
#include <vector>

#include "scanjit/segments.hpp"

namespace scanjit::engine {

class Cancellation;

/// What to arrange. Its types and lengths have been checked, and its values have not.
struct Arrangement {
  Segments::Form form = Segments::Form::Ranges;  ///< Ranges, Heads, Runs, Groups or Ids.
  /// As `Segments::columns()`, in the memory of the device that runs. Ranges are dense. Flags, keys
  /// and orders have any type and stride, and ids any integer type. Floats compare by value, with
  /// all NaNs equal and last.
  std::vector<Column> columns{};
  std::int64_t rows = 0;   ///< Of the inputs.
  std::int64_t count = 0;  ///< Of ranges or ids; otherwise the most segments there is room for.
  /// For ranges: the rows of the outputs, or -1 if nothing is written at a range's own rows.
  std::int64_t output_rows = -1;
  Cancellation* cancellation = nullptr;  ///< The job's, for arranging on the host.
};

}  // namespace scanjit::engine
