// An axis of a strided array, reduced to the three strides that kernels follow.
#pragma once

#include <cstdint>

#include "scanjit/segments.hpp"

namespace scanjit::engine {

/// Row `t` of segment `o * inner + i` is at `o * outer_stride + i * inner_stride + t * step`.
struct Axis {
  std::int64_t count = 1;  ///< Of segments.
  std::int64_t length = 0;
  std::int64_t step = 1;
  std::int64_t inner = 1;
  std::int64_t inner_stride = 0;
  std::int64_t outer_stride = 0;
  std::int64_t extent = 0;  ///< The rows that a column needs to hold the array.
};

/// Throws `Error` for an array whose elements overlap, or whose other axes do not merge into two.
Axis resolve_axis(const Segments& segments);

}  // namespace scanjit::engine
