// Lagged columns, clocks, derived columns and merged levels, in every kernel that has them.
#include <limits>

#include "tests/engine/scans/surface.hpp"

namespace scanjit::test {
namespace {

using Words = std::vector<std::uint32_t>;

// clang-format off
// One lag keeps a column's alignment, one does not, and one reaches over a small tile.
SCANJIT_OPERATOR(Windows,
  struct S { uint32_t ring[1700], hash; int t; };
  S step(S s, uint32_t x) {
    const int at = s.t++ % 1700;
    s.hash = s.hash * 3 + s.ring[at] + 5 * s.ring[(at + 1668) % 1700] + 7 * s.ring[(at + 1649) % 1700];
    s.ring[at] = x * x + 1;
    return s;
  }
  uint32_t emit(S s) { return s.hash; });

// The ring is read slot by slot, so it stays, as a delay behind a clock. The remainder is derived.
SCANJIT_OPERATOR(Slots,
  int warm_up = 70;
  struct S { uint32_t ring[5], at, hash; int n; };
  S step(S s, uint32_t x) {
    if (s.n < warm_up) ++s.n;
    s.hash = s.hash * 31 + s.ring[0] * s.ring[3] - s.ring[1] + (s.ring[2] ^ s.ring[4]) % (x + s.n);
    s.ring[s.at] = x;
    s.at = (s.at + 1) % 5;
    return s;
  }
  uint32_t emit(S s) { return s.hash; });

// A guess that is soon forgotten, which reads a clock and a derived column.
SCANJIT_OPERATOR(Forgets,
  struct S { uint32_t level, t; };
  S first(uint32_t x) { return {x, 1}; }
  S step(S s, uint32_t x) { return {(s.level ^ x) / 4 + s.t++ % (x + 1), s.t}; }
  uint32_t emit(S s) { return s.level; });

// The loop wraps where the maps do not, so seams fail.
SCANJIT_OPERATOR(Wraps,
  struct S { uint32_t floor, t; };
  S step(S s, uint32_t x) { return {std::max(s.floor + 900'000'000 / (x + s.t % 7 + 1), x), s.t + 1}; }
  uint32_t emit(S s) { return s.floor; });

SCANJIT_OPERATOR(Chain,
  struct S { float a, b, c; };
  S step(S s, float x) {
    s.a += 0.01f * (x - s.a);
    s.b += 0.02f * (s.a - s.b);
    s.c += 0.03f * (s.b - s.c);
    return s;
  }
  float emit(S s) { return s.c; });

SCANJIT_OPERATOR(Crc,
  uint16_t init() { return 0xffff; }
  uint16_t step(uint16_t crc, uint8_t x) {
    if (x == 0) return crc;
    crc ^= x << 8;
    for (int bit = 0; bit < 8; ++bit) crc = (crc & 0x8000) != 0 ? crc << 1 ^ 0x1021 : crc << 1;
    return crc;
  });

SCANJIT_OPERATOR(LogSum,
  double first(double x) { return x; }
  double step(double s, double x) { return std::max(s, x) + std::log1p(std::exp(-std::abs(s - x))); });
// clang-format on

TEMPLATE_TEST_CASE("a lean plan gives the loop's result", "", Windows, Slots, Forgets, Wraps) {
  const Strategy strategy =
      std::is_same_v<TestType, Forgets> ? Strategy::Speculative : Strategy::Scan;
  const Runner scan =
      compile(TestType::kSource, {.strategy = GENERATE(true, false) ? strategy : Strategy::Serial});
  const Words input = uniform<std::uint32_t>(many_rows() / 2, 0, 5000);
  for (const auto& [name, offsets] : layouts(input.size())) {
    INFO(name);
    const Stats stats = require_loop<TestType>(scan, input, offsets);
    if (!std::is_same_v<TestType, Wraps>) CHECK(stats.repaired == 0);
  }
}

TEST_CASE("a lag is read before an output overwrites it") {
  const Runner scan =
      compile(Windows::kSource, {.strategy = GENERATE(Strategy::Scan, Strategy::Serial)});
  const Words input = uniform<std::uint32_t>(20'000, 0, 5000);
  const Array memory(input, device());
  scan({.inputs = {{"x", memory}}, .outputs = {{"out", memory}}});
  require_same(memory.to_vector<std::uint32_t>(), plain_loop<Windows>(input, {0, 20'000}));
}

TEST_CASE("clocks are right in every form of segments") {
  Random random(4);
  const Runner scan = compile(Wraps::kSource);
  for (const Shape& shape : shapes(many_rows() / 6, many_rows() / 24, random)) {
    INFO(shape.name);
    const Words input = uniform<std::uint32_t>(shape.input_rows, 0, 5000);
    Words wanted(shape.output_rows);
    for (std::size_t segment = 0; segment < shape.reads.size(); ++segment) {
      Wraps::S state{};
      for (std::size_t i = 0; i < shape.reads[segment].size(); ++i) {
        state = Wraps().step(state, input[shape.reads[segment][i]]);
        wanted[shape.writes[segment][i]] = state.floor;
      }
    }
    const Array x(input, device());
    const Array out(Words(wanted.size()), device());
    scan({.inputs = {{"x", x}}, .outputs = {{"out", out}}, .segments = shape.segments});
    require_same(out.to_vector<std::uint32_t>(), wanted);
  }
}

TEST_CASE("merged levels, a step by tables and a sum of exponentials scan") {
  require_scans<Chain>(uniform(many_rows(), -1.0F, 1.0F), 1e-5);
  require_scans<LogSum>(uniform(many_rows(), -1010.0, -990.0), 1e-12);
  require_scans<Crc>(uniform<std::uint8_t>(many_rows(), 0, 255));
}

TEMPLATE_TEST_CASE("an integer is divided by a parameter exactly", "", std::int32_t, std::uint32_t,
                   std::int64_t, std::uint64_t) {
  using T = TestType;
  const Runner scan = compile(std::string("using T = ") + (std::is_signed_v<T> ? "int" : "uint") +
                                  std::to_string(8 * sizeof(T)) +
                                  "_t; extern T k; T step(T, T x) { return x / k ^ x % k * 3; }",
                              {.strategy = Strategy::Serial});
  constexpr T kMost = std::numeric_limits<T>::max();
  Random random(6);
  std::vector<T> numbers{0, 1, 2, 3, T(-1), T(-2), kMost, kMost - 1, kMost / 2 + 1, T(~kMost)};
  while (numbers.size() < 200)
    numbers.push_back(T(random() >> random() % 64) * (random() % 2 == 0 ? 1 : -1));
  const Array x(numbers, device());
  const Array out(numbers, device());
  for (const T k : std::span(numbers).first(40)) {
    INFO("by " << k);
    std::vector<T> wanted;
    for (const __int128 each : numbers) wanted.push_back(k == 0 ? 0 : T(each / k ^ each % k * 3));
    scan({.inputs = {{"x", x}}, .outputs = {{"out", out}}, .parameters = {{"k", k}}});
    require_same(out.to_vector<T>(), wanted);
  }
}

}  // namespace
}  // namespace scanjit::test
