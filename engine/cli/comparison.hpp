// How far a result is from the plain loop's, and whether rounding explains that.
#pragma once

#include <string>

#include "engine/cli/job.hpp"

namespace scanjit::cli {

struct Comparison {
  bool passed = true;
  std::string report{};  ///< A line for each output.
};

/// `rows` is the size of the input.
Comparison compare(const Analysis& analysis, const Outcome& got, const Outcome& loop,
                   std::size_t rows);

}  // namespace scanjit::cli
