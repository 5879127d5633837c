// Lesson 1: write a loop's step as a string, and run it as a parallel segmented scan.
#include <scanjit/scanjit.hpp>

#include <cmath>
#include <cstdlib>
#include <iostream>
#include <vector>

int main() {
  // An exponential moving average. It is not associative, but scanjit finds a monoid for it.
  const scanjit::Engine engine;
  const scanjit::Scan ema =
      engine.compile("float k = 0.1f; float step(float o, float i) { return o + k * (i - o); }",
                     {.start = scanjit::FirstRow{}});
  for (const scanjit::Stage& stage : ema.analysis().stages) {
    std::cout << stage.family << ": " << stage.summary << '\n';
  }

  // Two series, end to end. Work runs where the data is, which here is the host.
  const std::vector<float> prices = {10, 12, 11, 15, 100, 90, 96};
  const std::vector<int> offsets = {0, 4, 7};
  std::vector<float> smooth(prices.size());
  ema.run({.inputs = {{"i", prices}},
           .outputs = {{"out", smooth}},
           .segments = scanjit::Segments::offsets(offsets),
           .parameters = {{"k", 0.5}}})
      .wait();

  // Each series starts from its own first price, and then moves half of the way to the next.
  const std::vector<float> expected = {10, 11, 11, 13, 100, 95, 95.5};
  bool right = ema.analysis().parallel;
  for (std::size_t row = 0; row < prices.size(); ++row) {
    std::cout << prices[row] << " -> " << smooth[row] << '\n';
    right &= std::abs(smooth[row] - expected[row]) < 1e-4;
  }
  return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
