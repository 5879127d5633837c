// How many threads each of a GPU's kernels gets.
#pragma once

#include <cstdint>

#include "engine/backend/executor.hpp"

namespace scanjit::engine {

struct Grid {
  unsigned blocks;
  unsigned threads;
  int shared_bytes;
};

Grid grid_for(const Generated& code, const Call& call, int multiprocessors);

/// For the rows that a block of the entry stages.
int shared_bytes(const Generated& code, Entry entry);

/// The `Problem`'s member of this name.
int loop_lanes(std::int64_t rows, std::int64_t segments, int multiprocessors);

/// Sets what a `Problem` leaves to the device.
void adapt_to_gpu(kernel::Problem& problem, const Generated& code, const Terms& terms,
                  int multiprocessors);

}  // namespace scanjit::engine
