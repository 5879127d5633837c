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

/// Compaction reads the rows as 32-bit integers, and keeps those below this as unsigned numbers:
/// the floats above -0.5, which are three quarters of them.
inline constexpr std::uint32_t kKeptBelow = 0xbf000000;

/// A row's seeded number, from 0 up to 1. It is a hash, so any thread can make any row.
inline double draw(std::uint64_t row) {
  for (int round = 0; round < 3; ++round) row = ((row ^ row >> 32) + 1) * 0x9e3779b97f4a7c15;
  return static_cast<double>(row >> 11) * 0x1p-53;
}

/// Enqueues one run on the default stream. What can be set up ahead already is.
using Launch = std::function<void()>;

}  // namespace scanjit::bench
