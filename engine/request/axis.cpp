// Neighbouring axes merge where one's stride continues the other's.
#include "engine/request/axis.hpp"

#include <algorithm>
#include <vector>

#include "engine/core/convert.hpp"
#include "engine/request/columns.hpp"

namespace scanjit::engine {
namespace {

struct Dimension {
  std::int64_t size;
  std::int64_t stride;
};

std::int64_t product(std::size_t a, std::size_t b) {
  if (a > kMaxRows || b > kMaxRows || (a != 0 && b > kMaxRows / a))
    refuse("segments", "the array's shape or strides are too large");
  return static_cast<std::int64_t>(a * b);
}

std::vector<Dimension> dimensions_of(const Segments& segments) {
  const auto& shape = segments.shape();
  const auto& strides = segments.strides();
  if (segments.number() >= shape.size())
    refuse("segments", "an array of {} dimensions has no axis {}", shape.size(), segments.number());
  if (!strides.empty() && strides.size() != shape.size())
    refuse("segments", "an array of {} dimensions cannot have {} strides", shape.size(),
           strides.size());
  std::vector<Dimension> dimensions(shape.size());
  std::int64_t dense = 1;
  for (std::size_t i = shape.size(); i-- > 0;) {
    dimensions[i] = {product(shape[i], 1), strides.empty() ? dense : product(strides[i], 1)};
    dense = product(dense, std::max<std::size_t>(shape[i], 1));
  }
  return dimensions;
}

std::int64_t extent_of(std::vector<Dimension> dimensions) {
  if (std::ranges::count(dimensions, 0, &Dimension::size) > 0) return 0;
  std::ranges::sort(dimensions, {}, &Dimension::stride);
  std::int64_t extent = 1;
  for (const auto& [size, stride] : dimensions) {
    if (size > 1 && stride < extent)
      refuse("overlap", "with those strides, the array's axes overlap in memory");
    extent += product(size - 1, stride);
  }
  return extent;
}

}  // namespace

Axis resolve_axis(const Segments& segments) {
  const std::vector<Dimension> dimensions = dimensions_of(segments);
  const Dimension& along = dimensions[segments.number()];
  Axis axis{.length = along.size, .step = along.stride, .extent = extent_of(dimensions)};

  std::vector<Dimension> others;  // From the outermost.
  for (const Dimension& dimension : dimensions) {
    if (&dimension == &along || dimension.size == 1) continue;
    axis.count *= dimension.size;
    if (!others.empty() && others.back().stride == product(dimension.size, dimension.stride)) {
      others.back() = {others.back().size * dimension.size, dimension.stride};
    } else {
      others.push_back(dimension);
    }
  }
  if (others.size() > 2 && axis.extent > 0) {
    refuse("segments",
           "with those strides, the other axes do not merge into two; order them by falling "
           "stride, or copy the array");
  }
  if (!others.empty()) {
    axis.inner = others.back().size;
    axis.inner_stride = others.back().stride;
    axis.outer_stride = others.front().stride;
  }
  return axis;
}

}  // namespace scanjit::engine
