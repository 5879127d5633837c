// The table of operators.
#include "tests/benchmarks/workloads.hpp"

#include <algorithm>
#include <cmath>

namespace scanjit::bench {
namespace {

constexpr float kGain = 0.1f;

double sum_step(double o, double i) { return o + i; }
double ema_step(double o, double i) { return o + kGain * (i - o); }

template <double (*Step)(double, double)>
void loop(std::span<const float> segment, Direction direction, Expected* expected) {
  double state = 0;
  float scale = 0;
  for (std::size_t turn = 0; turn < segment.size(); ++turn) {
    const std::size_t row = direction == Direction::Forward ? turn : segment.size() - 1 - turn;
    state = Step(state, segment[row]);
    const auto value = static_cast<float>(state);
    scale = std::max(scale, std::abs(value));
    expected[row] = {value, scale};
  }
}

}  // namespace

std::vector<Workload> all_workloads() {
  return {
      // A sum never forgets an error, and a peer carries it in `float` through every tile.
      {.name = "sum",
       .source = "float step(float o, float i) { return o + i; }",
       .tolerance = 1e-4f,
       .loop = loop<sum_step>,
       .peers = sum_peers},
      {.name = "ema",
       .source = "float k = 0.1f; float step(float o, float i) { return o + k * (i - o); }",
       .tolerance = 1e-5f,
       .loop = loop<ema_step>,
       .peers = [](const Problem& problem) { return ema_peers(problem, kGain); }},
  };
}

}  // namespace scanjit::bench
