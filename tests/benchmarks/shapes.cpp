// The distributions of segment lengths.
#include "tests/benchmarks/shapes.hpp"

#include <algorithm>
#include <cmath>

namespace scanjit::bench {
namespace {

Shape uniform(std::size_t mean) {
  return {std::to_string(mean), std::uniform_int_distribution<std::size_t>(1, 2 * mean - 1)};
}

/// Half the segments are under 16 rows, and a few have millions.
std::size_t pareto_length(std::mt19937& random) {
  constexpr double kShortest = 8;
  constexpr double kTailIndex = 1.1;
  return static_cast<std::size_t>(kShortest *
                                  std::exp(std::exponential_distribution(kTailIndex)(random)));
}

}  // namespace

std::vector<Shape> all_shapes() {
  return {uniform(4),
          uniform(32),
          uniform(256),
          uniform(4096),
          uniform(65536),
          uniform(1 << 22),
          {"pareto", pareto_length},
          {"one", [](std::mt19937&) { return SIZE_MAX; }}};
}

std::vector<std::int32_t> draw_offsets(const Shape& shape, std::size_t rows) {
  std::mt19937 random;
  std::vector<std::int32_t> offsets{0};
  for (std::size_t end = 0; end < rows;) {
    end += std::min(shape.draw_length(random), rows - end);
    offsets.push_back(static_cast<std::int32_t>(end));
  }
  return offsets;
}

}  // namespace scanjit::bench
