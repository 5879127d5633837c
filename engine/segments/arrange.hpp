// Turns the segment forms that kernels cannot read as they are into offsets, and for groups into
// an order of the rows. None of this depends on the operator, so it is compiled ahead of time.
#pragma once

#include <cstddef>
#include <cstdint>

#include "engine/request/arrangement.hpp"
#include "templates/common/segments.hpp"
#include "templates/common/verdict.hpp"

namespace scanjit::engine {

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

/// For groups or ids with no order: leaves the rows where they are, and gives each one's segment as
/// its "offset". That is in `result.index`, or the ids' own column if it `lasts` through the run.
kernel::Segments number_on_host(const Arrangement& arrangement, const Arranged& result, bool lasts);

/// The device memory that `arrange_on_cuda` works in. Reads no column and launches nothing.
std::size_t arrangement_work_bytes(const Arrangement& arrangement, int device);

/// Enqueues the work with the stream's context current. It neither synchronises nor allocates.
/// `work` is aligned to 128 bytes.
void arrange_on_cuda(const Arrangement& arrangement, const Arranged& result, void* work, int device,
                     void* stream);

}  // namespace scanjit::engine
