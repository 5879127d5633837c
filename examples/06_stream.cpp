// Lesson 6: a stream that arrives in batches, with each sensor's state carried between them.
// Here the ids are dense and the state is the caller's. Lesson 9 leaves both to a `Stream`.
#include <array>
#include <cstdlib>
#include <vector>

#include "lesson.hpp"

namespace {

struct Batch {
  std::vector<int> sensors;
  std::vector<float> readings;
  std::vector<float> expected;
};

}  // namespace

int main() {
  const scanjit::Scan smooth = scanjit::Engine().compile(R"(
    float first(float reading) { return reading; }
    float step(float level, float reading) { return level + 0.5f * (reading - level); })");

  // The state stays on the device. `started` says whose `first` has run.
  constexpr std::size_t kSensors = 3;
  const scanjit::Device device = lesson::best_device();
  const scanjit::Array levels(std::array<float, kSensors>{}, device);
  const scanjit::Array started(std::array<bool, kSensors>{}, device);

  // Rows come in any order of sensors. Sensor 2 joins late, and sensor 0 sits a batch out.
  const std::vector<Batch> batches{{{0, 1, 0}, {10, 100, 20}, {10, 100, 15}},
                                   {{2, 1}, {4, 80}, {4, 90}},
                                   {{0, 2, 2}, {25, 8, 2}, {20, 6, 4}}};
  bool right = true;
  for (const Batch& batch : batches) {
    const scanjit::Array sensors(batch.sensors, device);
    const scanjit::Array readings(batch.readings, device);
    const scanjit::Array out(scanjit::Type::Float32, readings.size(), device);
    const scanjit::Result result = smooth.run(
        {.inputs = {{"reading", readings}},
         .outputs = {{"out", out}},
         .segments = scanjit::Segments::ids(sensors, kSensors),
         .initial_state = {{"out", scanjit::Column(levels)}, {"started", scanjit::Column(started)}},
         .final_state = {{"out", levels}, {"started", started}}});
    right &= lesson::check("batch", out, result.rows(), batch.expected);
  }
  right &= lesson::check<float>("levels", levels, kSensors, {20, 90, 4});
  return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
