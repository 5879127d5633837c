// What every route is given, and what it gives back to be timed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

namespace scanjit::bench {

/// All in device memory.
struct Problem {
  const float* input = nullptr;
  float* output = nullptr;
  std::size_t rows = 0;
  const std::int32_t* offsets = nullptr;  ///< One more than there are segments.
  std::size_t segments = 0;
  const std::int32_t* keys = nullptr;  ///< Each row's segment, for a route that cannot use offsets.
};

/// Enqueues one run on the default stream. What can be set up ahead already is.
using Launch = std::function<void()>;

}  // namespace scanjit::bench
