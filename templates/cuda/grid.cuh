// Work that is spread over a whole grid.
#pragma once

#include "templates/cuda/intrinsics.cuh"

namespace scanjit::kernel {

struct Grid {
  /// Shares the indices below `count` out among the grid's threads.
  template <class Visit>
  static void for_each(int64_t count, Visit visit) {
#pragma unroll 1
    for (int64_t index = grid_index(); index < count; index += grid_size()) visit(index);
  }
};

}  // namespace scanjit::kernel
