// Lesson 3: run-length encoding, where the data decides how many segments there are.
#include <cstdlib>
#include <vector>

#include "lesson.hpp"

int main() {
  const scanjit::Scan encode = scanjit::Engine().compile(R"(
    struct Run { int value; int length; };
    Run step(Run run, int x) { return {x, run.length + 1}; })");

  // Each run of equal keys is a segment, and only its final state is written. So the outputs need
  // room for as many runs as there could be.
  const scanjit::Device device = lesson::best_device();
  const scanjit::Array data(std::vector{7, 7, 7, 2, 9, 9, 7, 7}, device);
  const scanjit::Array values(scanjit::Type::Int32, data.size(), device);
  const scanjit::Array lengths(scanjit::Type::Int32, data.size(), device);
  const std::size_t runs = encode
                               .run({.inputs = {{"x", data}},
                                     .outputs = {{"value", values}, {"length", lengths}},
                                     .segments = scanjit::Segments::runs(data),
                                     .mode = scanjit::Mode::Final})
                               .segments();

  const bool right = lesson::check<int>("values", values, runs, {7, 2, 9, 7}) &&
                     lesson::check<int>("lengths", lengths, runs, {3, 1, 2, 2});
  return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
