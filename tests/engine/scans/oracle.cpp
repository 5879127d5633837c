// Runners that check what ran, and seeded layouts of segments.
#include "tests/engine/scans/oracle.hpp"

namespace scanjit::test {

Runner compile(std::string_view source, const Options& options) {
  return [run = make_runner(source, options), asked = options.strategy](const Request& request) {
    Outcome outcome = run(request);
    // No tile has room for ranges that hold more rows than the inputs.
    if (asked != Strategy::Auto && outcome.reason.find("ranges overlap") == std::string::npos)
      CHECK(outcome.strategy == asked);
    return outcome;
  };
}

Strategy each_strategy() { return GENERATE(Strategy::Scan, Strategy::Serial); }

Offsets offsets_from(std::size_t rows, const std::function<std::int64_t()>& length) {
  const auto end = static_cast<std::int64_t>(rows);
  Offsets offsets{0};
  while (offsets.back() < end) offsets.push_back(std::min(end, offsets.back() + length()));
  return offsets;
}

std::vector<Layout> layouts(std::size_t rows) {
  Random random(rows);
  std::uniform_real_distribution<double> unit(1e-6, 1);
  const auto skewed = [&] {
    return random() % 10 == 0 ? 0 : static_cast<std::int64_t>(4 / std::pow(unit(random), 1.3));
  };
  return {{"one segment", {0, static_cast<std::int64_t>(rows)}},
          {"short segments", offsets_from(rows, [&] { return 1 + random() % 5; })},
          {"skewed segments", offsets_from(rows, skewed)}};
}

}  // namespace scanjit::test
