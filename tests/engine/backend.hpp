// What a test needs of the back end that it runs on. Each test program links one definition.
#pragma once

#include <cstddef>
#include <functional>
#include <string_view>

#include "scanjit/scanjit.hpp"

namespace scanjit::test {

/// Where columns must be.
Device device();

/// Enough rows to fill more than two groups of the back end's tiles.
std::size_t many_rows();

struct Outcome : Stats {
  std::size_t rows = 0;  ///< With `keep` or `Mode::Final`.
  std::size_t segments = 0;
};

/// Runs a request to its end.
using Runner = std::function<Outcome(const Request&)>;

Runner compile(std::string_view source, const Options& options = {});

}  // namespace scanjit::test
