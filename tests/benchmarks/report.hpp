// What the benchmark measured, as data, text and a picture.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace scanjit::bench {

struct Measurement {
  std::string route{};
  double ms = 0;
  double error = 0;          ///< The largest of any row that was checked.
  std::size_t repaired = 0;  ///< Segments, over all the runs.
};

/// One operator on one shape.
struct Case {
  std::string suite{};
  std::string workload{};
  std::string shape{};
  std::size_t rows = 0;
  std::size_t segments = 0;
  double tolerance = 0;
  double limit_ms = 0;  ///< The bytes that must move, at a device copy's rate.
  std::string plan{};   ///< The strategy, and its levels.
  std::size_t scratch_bytes = 0;
  Measurement scanjit{};
  std::vector<Measurement> peers{};
};

/// A time that is not a run's.
struct Figure {
  std::string name{};
  double ms = 0;
};

struct Report {
  std::string machine{};
  std::vector<Case> cases{};
  std::vector<Figure> figures{};
};

std::string to_markdown(const Report& report);
std::string to_json(const Report& report);
/// Time against segment length, for one operator of the suite `shapes`.
std::string to_svg(const Report& report, const std::string& workload);

/// A line for each result that was wrong or needed repair.
std::vector<std::string> failures(const Report& report);

}  // namespace scanjit::bench
