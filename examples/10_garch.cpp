// Lesson 10: fitting GARCH(1, 1) by maximum likelihood, with the gradient that `backward` gives.
#include <array>
#include <cmath>
#include <cstdlib>
#include <random>
#include <vector>

#include "lesson.hpp"

namespace {

using Weights = std::array<double, 3>;

// Each variance is a constant, plus shares of the last squared return and of the last variance.
std::vector<double> simulate(const Weights& w, std::size_t days) {
  std::mt19937_64 random(1);
  std::normal_distribution<double> normal;
  std::vector<double> returns(days);
  for (double variance = 1; double& value : returns) {
    value = std::sqrt(variance) * normal(random);
    variance = w[0] + w[1] * value * value + w[2] * variance;
  }
  return returns;
}

}  // namespace

int main() {
  const scanjit::Scan likelihood = scanjit::Engine().compile(R"(
    double w[3];
    struct Model { double variance, log_likelihood; };
    Model init() { return {1, 0}; }
    Model step(Model m, double r) {
      return {w[0] + w[1] * r * r + w[2] * m.variance,
              m.log_likelihood - (std::log(m.variance) + r * r / m.variance) / 2};
    })");

  constexpr Weights kTrue{0.2, 0.15, 0.65};
  constexpr std::size_t kDays = 20'000;
  const scanjit::Device device = lesson::best_device();
  const scanjit::Array returns(simulate(kTrue, kDays), device);
  const scanjit::Array slopes(scanjit::Type::Float64, kTrue.size(), device);

  // Gradient ascent, with momentum. It needs only the gradient, so there is no forward run. A
  // gradient of 1 for an output asks for that of the output itself.
  Weights w{0.5, 0.1, 0.4};
  Weights velocity{};
  for (int step = 0; step < 300; ++step) {
    likelihood.backward({.inputs = {{"r", returns}},
                         .parameters = {{"w_0", w[0]}, {"w_1", w[1]}, {"w_2", w[2]}},
                         .mode = scanjit::Mode::Final},
                        {.outputs = {{"log_likelihood", 1}}, .parameters = {{"w", slopes}}});
    for (std::size_t i = 0; const double slope : slopes.to_vector<double>()) {
      velocity[i] = 0.9 * velocity[i] + 0.05 * slope / kDays;
      w[i] += velocity[i];
      ++i;
    }
  }

  std::cout << "fitted " << w[0] << ' ' << w[1] << ' ' << w[2] << '\n';
  const auto is_near = [](double fitted, double real) { return std::abs(fitted - real) < 0.05; };
  return std::ranges::equal(w, kTrue, is_near) ? EXIT_SUCCESS : EXIT_FAILURE;
}
