// Random cases of every segment form, each with the rows of its segments written out in full.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "tests/engine/scans/oracle.hpp"

namespace scanjit::test {

struct Shape {
  std::string name;
  Segments segments;
  std::vector<Array> storage{};  ///< What `segments` refers to.
  std::size_t input_rows = 0;
  std::size_t output_rows = 0;
  /// For each segment, where its rows are read and where they are written.
  std::vector<Offsets> reads{};
  std::vector<Offsets> writes{};
};

/// Every form, over about `rows` rows. Those that are free to have lengths of up to `longest`.
std::vector<Shape> shapes(std::size_t rows, std::size_t longest, Random& random);

}  // namespace scanjit::test
