// Lesson 2: stream compaction. Its map, scan and scatter are one operator, and one pass.
#include <cstdint>
#include <cstdlib>
#include <vector>

#include "lesson.hpp"

int main() {
  // `keep` is the map. The scan of its answers, and the scatter, come with it.
  const scanjit::Scan non_zero = scanjit::Engine().compile(R"(
    int step(int, int x) { return x; }
    bool keep(int x) { return x != 0; })");

  const scanjit::Device device = lesson::best_device();
  const scanjit::Array values(std::vector{1, 5, 0, 1, 2, 0, 0, 0, 3, 0}, device);
  const std::vector offsets{0, 5, 8, 10};
  const scanjit::Array kept(scanjit::Type::Int32, values.size(), device);
  const scanjit::Array kept_offsets(scanjit::Type::Int64, offsets.size(), device);
  const scanjit::Result result = non_zero.run({.inputs = {{"x", values}},
                                               .outputs = {{"out", kept}},
                                               .segments = scanjit::Segments::offsets(offsets),
                                               .kept_offsets = kept_offsets});

  // The result counts the kept rows. The second segment has none left.
  const bool right = lesson::check<int>("kept", kept, result.rows(), {1, 5, 1, 2, 3}) &&
                     lesson::check<std::int64_t>("offsets", kept_offsets, 4, {0, 4, 4, 5});
  return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
