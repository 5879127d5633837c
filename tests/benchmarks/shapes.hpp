// The ways in which the benchmark divides its rows into segments.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <random>
#include <string>
#include <vector>

namespace scanjit::bench {

struct Shape {
  std::string name;
  std::function<std::size_t(std::mt19937&)> draw_length;  ///< At least 1.
};

std::vector<Shape> all_shapes();

/// The same on every call. The last segment is cut off at `rows`.
std::vector<std::int32_t> draw_offsets(const Shape& shape, std::size_t rows);

}  // namespace scanjit::bench
