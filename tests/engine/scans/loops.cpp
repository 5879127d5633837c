// The plain loop's own forms: arrays in memory, branches, and segments side by side.
#include "tests/engine/scans/oracle.hpp"

namespace scanjit::test {
namespace {

using Words = std::vector<std::uint32_t>;

// clang-format off
// Reads an element before and after it is overwritten.
SCANJIT_OPERATOR(Echo,
  struct S { uint32_t ring[7], at, last; };
  S step(S s, uint32_t x) {
    const uint32_t old = s.ring[s.at];
    s.ring[s.at] = x + old / 2;
    s.at = (s.at + 1) % 7;
    s.last = old ^ s.ring[x % 7];
    return s;
  }
  uint32_t emit(S s) { return s.last + s.ring[s.at]; });

// Has two stores that may meet, a fill, and too many elements for lanes.
SCANJIT_OPERATOR(Shuffle,
  struct S { uint32_t cells[8][12]; };
  S first(uint32_t x) { S s{}; s.cells[x % 8][1] = x; return s; }
  S step(S s, uint32_t x) {
    if (x % 61 == 0) s = S{};
    const uint32_t held = s.cells[x % 8][x % 12];
    s.cells[x % 8][x % 12] = s.cells[0][x % 3] + x;
    s.cells[0][x % 3] = held;
    return s;
  }
  uint32_t emit(S s) { return s.cells[0][0] + s.cells[0][1] + s.cells[s.cells[0][2] % 8][4]; });

// Two branches search with the same subscripts, and each array is indexed by the other.
SCANJIT_OPERATOR(Searches,
  struct S { uint32_t a[5], b[5], row, high, low; };
  S step(S s, uint32_t x) {
    s.a[s.b[s.row % 5] % 5] = x;
    s.b[s.a[s.row % 5] % 5] = x / 3;
    for (uint32_t i = 1; i < 5; ++i) {
      if (x % 3 == 0) s.high += s.a[(s.row + i) % 5] / (x + 1);
      if (x % 5 == 0) s.low ^= s.b[(s.row + i) % 5] % (x + i);
    }
    ++s.row;
    return s;
  }
  uint32_t emit(S s) { return s.high * 31 + s.low; });

// Too large to analyse, and for a GPU's shared or local memory.
SCANJIT_OPERATOR(Comb,
  struct S { uint32_t line[1200], at, tap; };
  S step(S s, uint32_t x) {
    s.tap = s.line[s.at];
    s.line[s.at] = x + s.tap / 2;
    s.line[x] ^= 1;
    if (++s.at == 1200) s.at = 0;
    return s;
  }
  uint32_t emit(S s) { return s.tap; });

// Its tables are parameters. One is also read by name, and one is computed from the others.
SCANJIT_OPERATOR(Weights,
  uint8_t classes[301] = {1, 2, 3, 4, 5, 6, 7, 8, 9};
  uint32_t weights[5][30] = {{11, 12, 13, 14}, {21, 22, 23}, {}, {41}, {51, 52, 53, 54, 55}};
  uint32_t step(uint32_t s, uint32_t x) {
    uint32_t mixed[70];
    for (int i = 0; i < 70; ++i) mixed[i] = classes[i % 9] * weights[i % 5][0] + i;
    return 3 * s + weights[x % 5][classes[x % 301]] + mixed[x % 70] + classes[2];
  });

SCANJIT_OPERATOR(Gate,
  double first(uint8_t x) { return x; }
  double step(double s, uint8_t x) { return s > x ? s / (1.5 + x) : s * 0.5 + x; });
// clang-format on

TEMPLATE_TEST_CASE("a state's arrays hold what the loop stores", "", Echo, Shuffle, Searches,
                   Comb) {
  const Runner scan = compile(TestType::kSource, {.strategy = Strategy::Serial});
  const Words input = uniform<std::uint32_t>(5000, 0, 500);
  for (const auto& [name, offsets] : layouts(input.size())) {
    INFO(name);
    require_loop<TestType>(scan, input, offsets);
  }
}

TEST_CASE("a table of parameters is read where it lies") {
  const Strategy strategy = GENERATE(Strategy::Scan, Strategy::Serial);
  const Words input = uniform<std::uint32_t>(20'000, 0, 700);
  require_loop<Weights>(compile(Weights::kSource, {.strategy = strategy}), input,
                        {0, 1500, 1500, 20'000});
}

TEST_CASE("a large state is reduced and compacted by the loop, whatever else could run") {
  const Words input = uniform<std::uint32_t>(5000, 0, 500);
  const Offsets offsets{0, 1500, 1500, 5000};
  const Words wanted = plain_loop<Comb>(input, offsets);
  const Array x(input, device());
  const Array bounds(offsets, device());
  const Array last(Type::UInt32, 3, device());
  const Stats stats = compile(Comb::kSource, {})({.inputs = {{"x", x}},
                                                  .outputs = {{"out", last}},
                                                  .segments = Segments::offsets(bounds),
                                                  .mode = Mode::Final});
  CHECK(stats.strategy == Strategy::Serial);
  CHECK(last.to_vector<std::uint32_t>() == Words{wanted[1499], 0, wanted.back()});

  const std::string compacting =
      std::string(Comb::kSource) + "bool keep(S s) { return s.tap > 9; }";
  Words kept = wanted;
  std::erase_if(kept, [](std::uint32_t tap) { return tap <= 9; });
  Words got = run<std::uint32_t>(compile(compacting, {}), input, offsets).values;
  got.resize(kept.size());
  require_same(got, kept);
}

TEST_CASE("segments side by side give the loop's bits, with empty and long ones among them") {
  const auto input = uniform<std::uint8_t>(100'003, 0, 255);
  Random random(2);
  const std::uint64_t longest = GENERATE(20, 200);
  const Offsets offsets = offsets_from(input.size(), [&] {
    return random() % 5 == 0 ? 0 : random() % (random() % 200 == 0 ? 30 * longest : longest);
  });
  const Stats stats =
      require_loop<Gate>(compile(Gate::kSource, {.strategy = Strategy::Serial}), input, offsets);
  CHECK(stats.kernel == (has_gpu_kernels() ? "loop" : "lane-loop"));
}

}  // namespace
}  // namespace scanjit::test
