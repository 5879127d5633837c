// The chart of time against segment length, on logarithmic axes.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>

#include "tests/benchmarks/report.hpp"

namespace scanjit::bench {
namespace {

constexpr double kLeft = 70;
constexpr double kRight = 620;
constexpr double kTop = 50;
constexpr double kBottom = 350;

/// Takes `low` to the pixel `from`, and `high` to `to`.
struct Axis {
  double low, high, from, to;

  double operator()(double value) const {
    return from + (to - from) * std::log(value / low) / std::log(high / low);
  }
};

std::string label(double x, double y, const char* anchor, const std::string& text,
                  const char* colour = "#333") {
  return fmt::format("<text x='{:.1f}' y='{:.1f}' text-anchor='{}' fill='{}'>{}</text>\n", x, y,
                     anchor, colour, text);
}

double mean_length(const Case& row) {
  return static_cast<double>(row.rows) / static_cast<double>(row.segments);
}

std::string grid(const Axis& x, const Axis& y) {
  std::string svg;
  for (int power = 0; std::ldexp(1, power) <= x.high; power += 4) {
    svg += label(x(std::ldexp(1, power)), kBottom + 20, "middle",
                 fmt::format("2<tspan dy='-5' font-size='10'>{}</tspan>", power));
  }
  for (int power = std::ilogb(y.low); std::ldexp(1, power) <= y.high; ++power) {
    const double ms = std::ldexp(1, power);
    svg += fmt::format("<path d='M{} {:.1f}H{}' stroke='#e4e4e4'/>\n", kLeft, y(ms), kRight);
    svg += label(kLeft - 8, y(ms) + 4, "end", fmt::format("{:g}", ms));
  }
  return svg + label((kLeft + kRight) / 2, kBottom + 44, "middle", "mean segment length") +
         label(kLeft - 8, kTop - 14, "end", "ms");
}

}  // namespace

std::string to_svg(const Report& report, const std::string& workload) {
  std::vector<Case> cases = report.cases;
  // A heavy tail has no place on an axis of typical lengths.
  std::erase_if(cases, [&](const Case& row) {
    return row.suite != "shapes" || row.workload != workload || row.shape == "pareto";
  });
  if (cases.empty()) throw std::runtime_error("the chart needs the suite shapes, with " + workload);
  std::ranges::sort(cases, {}, mean_length);

  Axis y{cases.back().limit_ms, 0, kBottom, kTop};
  for (Case& row : cases) {
    row.peers.push_back(row.scanjit);
    row.peers.push_back({.route = "memory limit", .ms = row.limit_ms});
    y.high = std::max(y.high, std::ranges::max(row.peers, {}, &Measurement::ms).ms);
  }
  y.low = std::ldexp(1, std::ilogb(y.low));
  y.high = std::ldexp(2, std::ilogb(y.high));
  const Axis x{1, std::max(2.0, static_cast<double>(cases.back().rows)), kLeft, kRight};

  std::string svg =
      "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 760 430' font-family='sans-serif' "
      "font-size='13'>\n<rect width='760' height='430' fill='white'/>\n" +
      grid(x, y) +
      label(380, 24, "middle",
            fmt::format("Segmented {} of {} rows; lower is better", workload, cases.back().rows)) +
      label(380, 418, "middle", report.machine, "#777");
  constexpr std::array kColours{"#888", "#0072b2", "#009e73", "#d55e00"};
  const std::size_t routes = cases.front().peers.size();
  for (std::size_t route = 0; route < routes; ++route) {
    const std::size_t from_last = routes - 1 - route;
    const char* colour = kColours.at(from_last);
    std::string points;
    for (const Case& row : cases)
      points += fmt::format("{:.1f},{:.1f} ", x(mean_length(row)), y(row.peers[route].ms));
    svg += fmt::format("<polyline points='{}' fill='none' stroke='{}' {}/>\n", points, colour,
                       from_last == 0 ? "stroke-dasharray='4'" : "stroke-width='2.5'");
    svg += label(kRight + 12, kBottom - 20 * static_cast<double>(from_last), "start",
                 cases.front().peers[route].route, colour);
  }
  return svg + "</svg>\n";
}

}  // namespace scanjit::bench
