// What the benchmark measured, as data and as text.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace scanjit::bench {

struct Measurement {
  std::string route{};
  double ms = 0;
  float error = 0;           ///< The largest of any row.
  std::size_t repaired = 0;  ///< Segments, over all the runs.
};

/// One operator on one shape.
struct Case {
  std::string workload{};
  std::string shape{};
  std::size_t segments = 0;
  float tolerance = 0;
  double limit_ms = 0;  ///< The bytes of input, output and offsets at the copy's rate.
  Measurement scanjit{};
  std::vector<Measurement> peers{};
};

struct Compilation {
  std::string workload{};
  double ms = 0;
};

struct Report {
  std::string machine{};
  std::size_t rows = 0;
  double copy_ms = 0;
  double first_compile_ms = 0;  ///< Also loads NVRTC and sets Clang up.
  std::vector<Compilation> compilations{};
  std::vector<Case> cases{};
};

std::string to_markdown(const Report& report);

/// A line for each result that was wrong or needed repair.
std::vector<std::string> failures(const Report& report);

}  // namespace scanjit::bench
