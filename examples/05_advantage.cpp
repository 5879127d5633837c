// Lesson 5: generalised advantage estimation, backwards in time over a [time, env] rollout.
#include <cstdint>
#include <cstdlib>
#include <vector>

#include "lesson.hpp"

int main() {
  const scanjit::Scan estimate = scanjit::Engine().compile(R"(
    float discount, lambda;
    struct Future { float value, advantage; };
    Future step(Future next, float reward, float value, uint8_t done) {
      if (done) next = {};
      const float surprise = reward + discount * next.value - value;
      return {value, surprise + discount * lambda * next.advantage};
    })");

  // Three steps of two environments. The second one's episode ends at its middle step.
  constexpr std::size_t kSteps = 3;
  constexpr std::size_t kEnvironments = 2;
  const scanjit::Device device = lesson::best_device();
  const scanjit::Array rewards(std::vector<float>{1, 0, 2, 4, 8, 1}, device);
  const scanjit::Array values(std::vector<float>{2, 2, 4, 2, 4, 3}, device);
  const scanjit::Array done(std::vector<std::uint8_t>{0, 0, 0, 1, 0, 0}, device);
  const scanjit::Array advantages(scanjit::Type::Float32, rewards.size(), device);

  // Each environment is a segment, down axis 0, with no transposing. It starts from the critic's
  // value for the state after the rollout.
  const scanjit::Array last_values(std::vector<float>{8, 0}, device);
  const scanjit::Result result =
      estimate.run({.inputs = {{"reward", rewards}, {"value", values}, {"done", done}},
                    .outputs = {{"advantage", advantages}},
                    .segments = scanjit::Segments::axis({kSteps, kEnvironments}, 0),
                    .parameters = {{"discount", 0.5}, {"lambda", 0.5}},
                    .direction = scanjit::Direction::Reverse,
                    .initial_state = {{"value", scanjit::Column(last_values)}, {"advantage", 0}}});

  const std::vector<float> expected{1.5, -0.5, 2, 2, 8, -2};
  return lesson::check("advantages", advantages, result.rows(), expected) ? EXIT_SUCCESS
                                                                          : EXIT_FAILURE;
}
