// Lesson 4: a segmented reduction whose rows must be taken in order.
#include <cstdlib>
#include <vector>

#include "lesson.hpp"

int main() {
  // The deepest fall of a price from any peak before it.
  const scanjit::Scan drawdown = scanjit::Engine().compile(R"(
    struct State { float peak, worst; };
    State step(State s, float price) {
      s.peak = std::max(s.peak, price);
      s.worst = std::max(s.worst, s.peak - price);
      return s;
    }
    float emit(State s) { return s.worst; })");

  // With Mode::Final no row is written but one for each segment. An empty one emits its start.
  const scanjit::Device device = lesson::best_device();
  const scanjit::Array prices(std::vector<float>{10, 14, 9, 12, 11, 50, 60, 70, 8, 3}, device);
  const std::vector offsets{0, 5, 8, 8, 10};
  const scanjit::Array worst(scanjit::Type::Float32, offsets.size() - 1, device);
  const scanjit::Result result = drawdown.run({.inputs = {{"price", prices}},
                                               .outputs = {{"out", worst}},
                                               .segments = scanjit::Segments::offsets(offsets),
                                               .mode = scanjit::Mode::Final});

  return lesson::check<float>("drawdowns", worst, result.rows(), {5, 0, 0, 5}) ? EXIT_SUCCESS
                                                                               : EXIT_FAILURE;
}
