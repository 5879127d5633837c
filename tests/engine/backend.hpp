// What a test needs of the back end that it runs on. Each test program links one definition.
#pragma once

#include <cstddef>
#include <functional>
#include <string_view>

#include "scanjit/scanjit.hpp"

namespace scanjit::test {

/// Where columns must be.
Device device();

/// Whether the kernels are those of a GPU, wherever they run.
bool has_gpu_kernels();

/// Few enough rows for a GPU's small tiles, and enough to fill several.
std::size_t few_rows();

/// Enough rows to fill more than two groups of the back end's tiles.
std::size_t many_rows();

struct Outcome : Stats {
  std::size_t rows = 0;  ///< With `keep` or `Mode::Final`.
  std::size_t segments = 0;
};

/// Runs a request to its end.
using Runner = std::function<Outcome(const Request&)>;

/// As the members of a `Scan`.
struct Runners {
  Runner run;
  std::function<Outcome(const Request&, const Gradients&)> backward;
  std::function<std::size_t(const Request&)> snapshot_bytes;
};

Runners make_runners(std::string_view source, const Options& options);

inline Runner make_runner(std::string_view source, const Options& options) {
  return make_runners(source, options).run;
}

}  // namespace scanjit::test
