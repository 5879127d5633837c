// Turns the segment forms that kernels cannot read as they are into offsets, and for groups into
// an order of the rows. None of this depends on the operator, so it is compiled ahead of time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "scanjit/segments.hpp"
#include "templates/common/verdict.hpp"

namespace scanjit::engine {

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
};

/// Where the result goes. All of it may hold rubbish before; after a fault all but the verdict may.
struct Arranged {
  /// `count + 1` offsets into the rows in scan order. For ranges, the prefix sum of their lengths.
  /// Offsets past the last segment found are all the number of rows.
  std::int64_t* offsets = nullptr;
  /// For groups and ids: the input row at each place in scan order.
  std::int64_t* index = nullptr;
  kernel::Verdict* verdict = nullptr;
};

void arrange_on_host(const Arrangement& arrangement, const Arranged& result);

/// The device memory that `arrange_on_cuda` works in. Reads no column and launches nothing.
std::size_t arrangement_work_bytes(const Arrangement& arrangement, int device);

/// Enqueues the work with the stream's context current. It neither synchronises nor allocates.
/// `work` is aligned to 128 bytes.
void arrange_on_cuda(const Arrangement& arrangement, const Arranged& result, void* work, int device,
                     void* stream);

}  // namespace scanjit::engine
