// How far a result is from the plain loop's, and whether rounding explains that.
#pragma once

#include <string>

#include "engine/cli/difference.hpp"
#include "engine/cli/job.hpp"

namespace scanjit::cli {

struct Comparison {
  bool passed = true;
  std::string report{};  ///< A line for each output.
};

/// `order` is of the loop's outputs, and `rows` is the size of the input.
Comparison compare(const Analysis& analysis, const Outcome& got, const Outcome& loop,
                   const RowOrder& order, std::size_t rows);

}  // namespace scanjit::cli
