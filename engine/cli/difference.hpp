// How far one output is from the loop's, row by row, and whether rounding explains that.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace scanjit::cli {

/// For each segment, the rows of an output in the order in which the loop wrote them.
using RowOrder = std::vector<std::vector<std::size_t>>;

struct Rounding {
  double epsilon = 0;
  std::size_t steps = 0;  ///< The most that the loop took to reach any row.
};

struct Difference {
  std::size_t rows = 0;       ///< Those that differ at all.
  std::size_t worst_row = 0;  ///< The one whose error is the largest part of its scale.
  double error = 0;           ///< Of that row. Infinite where only one side is finite.
  double scale = 0;           ///< The size of the values that its error is judged by.
  bool within_rounding = true;
};

/// With no `order`, each row is a segment's only result, and is judged by the largest of them.
/// `T` is `float` or `double`.
template <class T>
Difference measure(std::span<const T> got, std::span<const T> loop, const RowOrder& order,
                   const Rounding& rounding);

}  // namespace scanjit::cli
