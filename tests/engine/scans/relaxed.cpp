// With `relaxed`, speculation scans the stages that round and accepts near guesses.
#include "tests/engine/scans/oracle.hpp"

namespace scanjit::test {
namespace {

constexpr Strategy kSpeculative = Strategy::Speculative;

// A total before the guessed stage and a product after it, neither of which ever forgets.
SCANJIT_OPERATOR(
    Totals,
    struct S {
      double total;
      uint32_t mixed;
      double worth;
    };
    S init() { return {0, 0, 1}; } S step(S s, double x) {
      const uint32_t mixed = x < -0.9 ? 1 : (s.mixed ^ uint32_t(x * 100 + 100)) * 16777619;
      return {s.total + x, mixed, s.worth * (mixed >> 31 ? 1.001 : 0.999)};
    } double emit(S s) { return s.total + s.worth + s.mixed % 7; });
// The guessed stage reads a rounded one, whose maps fail on a NaN.
SCANJIT_OPERATOR(
    Follows, struct S { double queue, level; }; S step(S s, double x) {
      const double queue = std::max(0.0, s.queue + x - 0.05);
      return {queue, s.level + (queue > s.level ? 0.5 : 0.25) * (queue - s.level)};
    } double emit(S s) { return s.level; });
// A guess soon comes within an ulp or two, but its last bit goes its own way for ever.
SCANJIT_OPERATOR(
    Dithers, float step(float s, float x) {
      const float next = x > 1 ? s : 2 + x + 0.25f * std::abs(s - 2.5f);
      const uint32_t flip = (std::bit_cast<uint32_t>(s) ^ std::bit_cast<uint32_t>(x)) & 1;
      return std::bit_cast<float>((std::bit_cast<uint32_t>(next) & ~1u) | flip);
    });
// It never forgets, and moves by only an ulp or so in a chunk.
SCANJIT_OPERATOR(
    Creeps, float init() { return 1e7f; } float step(float s, float x) {
      return x > 0.995f && s * s > 0 ? s + 1 : s;
    });

TEST_CASE("relaxed speculation scans the totals around its guesses") {
  const std::vector<double> input = uniform(many_rows(), -1.0, 1.0);
  const Runner scan = compile(Totals::kSource, {.strategy = kSpeculative, .relaxed = true});
  for (const auto& [name, offsets] : layouts(input.size())) {
    INFO(name);
    CHECK(require_loop<Totals>(scan, input, offsets, 1e-12).serial_rows <= input.size() / 20);
  }
  const Offsets one = {0, std::ssize(input)};
  const std::vector<double> first = run<double>(scan, input, one).values;
  CHECK(first != plain_loop<Totals>(input, one));
  CHECK(first == run<double>(scan, input, one).values);
}

TEST_CASE("a rounded map that fails beside a guess is mended") {
  std::vector<double> input = uniform(many_rows(), -1.0, 1.0);
  input[input.size() / 3] = input[input.size() / 2] = std::nan("");
  const Runner scan = compile(Follows::kSource, {.strategy = kSpeculative, .relaxed = true});
  for (const auto& [name, offsets] : layouts(input.size())) {
    INFO(name);
    require_loop<Follows>(scan, input, offsets, 1e-13);
  }
}

TEST_CASE("a guess that never has the loop's bits is accepted, also after a stretch that fails") {
  std::vector<float> input = uniform(many_rows(), 0.1F, 1.0F);
  const Offsets one = {0, std::ssize(input)};
  const Runner scan = compile(Dithers::kSource, {.strategy = kSpeculative, .relaxed = true});
  CHECK(require_loop<Dithers>(scan, input, one, 1e-6).serial_rows <= input.size() / 20);
  std::fill_n(input.begin() + std::ssize(input) / 10, input.size() / 10, 2.0F);
  CHECK(require_loop<Dithers>(scan, input, one, 1e-6).serial_rows <= input.size() / 2);
}

TEST_CASE("a total that creeps is not taken for a good guess") {
  const std::vector<float> input = uniform(many_rows(), 0.0F, 1.0F);
  const Runner scan = compile(Creeps::kSource, {.strategy = kSpeculative, .relaxed = true});
  require_loop<Creeps>(scan, input, {0, std::ssize(input)});
}

}  // namespace
}  // namespace scanjit::test
