// Each kind of plan, against the plain loop.
#include <array>
#include <bit>
#include <limits>

#include "tests/engine/scans/oracle.hpp"

namespace scanjit::test {
namespace {

// clang-format off
SCANJIT_OPERATOR(SlowAverage,
  double k = 1e-4;
  double init() { return 5; }
  double step(double o, double x) { return o + k * (x - o); });

SCANJIT_OPERATOR(Resonator,
  struct S { float a, b; };
  S step(S s, float x) { return {0.96f * s.a - 0.25f * s.b + x, 0.25f * s.a + 0.96f * s.b}; }
  float emit(S s) { return s.b; });

SCANJIT_OPERATOR(RunLength,
  int64_t step(int64_t run, uint8_t x) { return x != 0 ? run + 1 : 0; });

SCANJIT_OPERATOR(Lowest,
  float first(float x) { return x; }
  float step(float s, float x) { return std::min(s, x); });

SCANJIT_OPERATOR(ThreeLevels,
  struct S { int sum, peak; uint64_t hash; };
  S step(S s, int16_t x) {
    s.sum += x;
    s.peak = std::max(s.peak, s.sum);
    s.hash = s.hash * 31 + s.peak * s.sum;
    return s;
  }
  uint64_t emit(S s) { return s.hash; });

// A shift register of 320 rows.
SCANJIT_OPERATOR(LongPattern,
  struct S { uint64_t words[5]; };
  S step(S s, int x) {
    const uint64_t mask = x < 3 ? ~0ULL / 3 * x : ~0ULL;
    for (int i = 4; i > 0; --i) s.words[i] = (s.words[i] << 1 | s.words[i - 1] >> 63) & mask;
    s.words[0] = (s.words[0] << 1 | 1) & mask;
    return s;
  }
  uint64_t emit(S s) { return s.words[4]; });

SCANJIT_OPERATOR(Lag,
  struct S { int tap[40]; };
  S step(S s, int x) {
    for (int i = 39; i > 0; --i) s.tap[i] = s.tap[i - 1];
    s.tap[0] = x;
    return s;
  }
  int emit(S s) { return s.tap[39] - s.tap[2]; });

SCANJIT_OPERATOR(Rises,
  struct S { int previous, rises; };
  S first(int x) { return {x, 0}; }
  S step(S s, int x) { return {x, s.rises + (x > s.previous)}; }
  int emit(S s) { return s.rises; });

SCANJIT_OPERATOR(Number,
  uint8_t step(uint8_t s, uint8_t x) {
    const bool digit = x >= '0' && x <= '9';
    if (x == ',') return 0;
    switch (s) {
      case 0: return digit ? 2 : x == '-' ? 1 : 5;
      case 1: return digit ? 2 : 5;
      case 2: return digit ? 2 : x == '.' ? 3 : 5;
      case 3: case 4: return digit ? 4 : 5;
      default: return s;
    }
  });

SCANJIT_OPERATOR(Doubling,
  float init() { return 0; }
  float step(float s, float x) { return x * s + (x == 0.5f); });
// clang-format on

TEST_CASE("an average scans") { require_scans<Ema>(uniform(many_rows(), -1.0F, 1.0F), 1e-5); }

TEST_CASE("a slow average in double scans") {
  require_scans<SlowAverage>(uniform(many_rows(), 0.0, 2.0), 1e-13);
}

TEST_CASE("coupled variables scan") {
  require_scans<Resonator>(uniform(many_rows(), -1.0F, 1.0F), 1e-5);
}

TEST_CASE("a hash scans exactly") {
  require_scans<Hash>(uniform<std::uint32_t>(many_rows(), 0, ~0U));
}

TEST_CASE("resets scan, from narrow inputs to wide outputs") {
  require_scans<RunLength>(uniform<std::uint8_t>(many_rows(), 0, 255));
}

TEST_CASE("a minimum scans exactly") { require_scans<Lowest>(uniform(many_rows(), 1.0F, 2.0F)); }

TEST_CASE("several levels scan") {
  require_scans<ThreeLevels>(uniform<std::int16_t>(many_rows(), -100, 101));
}

TEST_CASE("a state machine scans by its table, and by its step from a state that has no entry") {
  require_scans<Number>(uniform<std::uint8_t>(many_rows(), ',', '3'));

  const Array x(std::vector<std::uint8_t>(1000, '7'), device());
  const Array out(Type::UInt8, x.size(), device());
  compile(Number::kSource)(
      {.inputs = {{"x", x}}, .outputs = {{"out", out}}, .initial_state = {{"out", 77}}});
  require_same(out.to_vector<std::uint8_t>(), std::vector<std::uint8_t>(x.size(), 77));
}

template <class Real, class Bits>
void require_exact_division(const std::string& source) {
  using Limits = std::numeric_limits<Real>;
  std::vector<Real> input{0, -Real(0), Limits::infinity(), Limits::max(), Limits::denorm_min()};
  for (const Bits bits : uniform<std::int64_t>(4000, INT64_MIN, INT64_MAX))
    input.push_back(std::bit_cast<Real>(bits));
  for (Bits bits = 2; bits < 200; ++bits) input.push_back(std::bit_cast<Real>(bits));  // With ties.
  const auto bits_of = [](Real each) { return std::isnan(each) ? 1 : std::bit_cast<Bits>(each); };
  const Runner divide = compile(source);
  const Array x(input, device());
  const Array out(x.type(), x.size(), device());
  for (const double number : {3.0, -14.0, 0.7, 0x1.fffffep31, 0x1.000002p-32, 1e-40, -1e38, 0.0}) {
    const auto k = static_cast<Real>(number);
    CAPTURE(k);
    divide({.inputs = {{"x", x}}, .outputs = {{"out", out}}, .parameters = {{"k", k}}});
    CHECK(std::ranges::equal(out.to_vector<Real>(), input, {}, bits_of,
                             [&](Real each) { return bits_of(each / k); }));
  }
}

TEST_CASE("a division by a parameter has the loop's bits, for any two numbers") {
  require_exact_division<float, std::uint32_t>(
      "extern float k; float step(float, float x) { return x / k; }");
  require_exact_division<double, std::uint64_t>(
      "extern double k; double step(double, double x) { return x / k; }");
}

// clang-format off
SCANJIT_OPERATOR(Residue,
  uint32_t init() { return 1; }
  uint32_t step(uint32_t product, uint8_t x) { return product * x % 7; });
// clang-format on

// Unrolled as one chain, these take NVRTC for ever.
TEST_CASE("a short step of remainders compiles") {
  const auto input = uniform<std::uint8_t>(many_rows(), 1, 6);
  require_scans<Residue>(input);
  require_loop<Residue>(compile(Residue::kSource, {.strategy = Strategy::Serial}), input,
                        {0, std::ssize(input)});
}

TEST_CASE("delays read across chunks and tiles") {
  require_scans<Lag>(uniform(many_rows(), -1000, 1000));
  require_scans<LongPattern>(uniform(many_rows(), 0, 1000));
  require_scans<Rises>(uniform(many_rows(), -1000, 1000));
}

TEST_CASE("the serial strategy is the loop, bit for bit") {
  const std::size_t rows = many_rows() / 8;
  const Runner hash = compile(Fnv::kSource, {.strategy = Strategy::Serial});
  const Runner average = compile(Ema::kSource, {.strategy = Strategy::Serial});
  for (const auto& [name, offsets] : layouts(rows)) {
    INFO(name);
    CHECK(require_loop<Fnv>(hash, uniform<std::uint32_t>(rows, 0, 255), offsets).strategy ==
          Strategy::Serial);
    CHECK(require_loop<Ema>(average, uniform(rows, -1.0F, 1.0F), offsets).strategy ==
          Strategy::Serial);
  }
}

// A GPU sorts these by length, in lots of 1,024, and the last lot is not full.
TEST_CASE("the serial strategy runs each of many uneven segments once") {
  Random random(1);
  const std::size_t rows = 160'000;
  const Offsets offsets = offsets_from(rows, [&] { return random() % 8 ? random() % 150 : 0; });
  REQUIRE(offsets.size() > 2048);
  require_loop<Fnv>(compile(Fnv::kSource, {.strategy = Strategy::Serial}),
                    uniform<std::uint32_t>(rows, 0, 255), offsets);
}

TEST_CASE("NaN and infinity are where the loop has them") {
  std::vector<float> input = uniform(many_rows(), -1.0F, 1.0F);
  for (std::size_t row = 59; row < input.size(); row += 7680) {
    input[row] = row % 7 == 0 ? NAN : std::numeric_limits<float>::infinity();
  }
  const Runner scan = compile(Ema::kSource);
  for (const auto& layout : layouts(input.size()))
    require_loop<Ema>(scan, input, layout.offsets, 1e-5);
}

TEST_CASE("segments whose maps fail are repaired, and no others") {
  // The loop's product overflows and stays infinite. In a map the two factors cancel.
  const auto rows = static_cast<std::int64_t>(many_rows());
  std::vector<float> input(rows, 1);
  for (const std::int64_t near : {rows / 8, rows / 7, rows / 8 * 5}) {
    std::ranges::copy(std::array{1e30F, 1e30F, 1e-30F, 1e-30F}, input.begin() + near / 4 * 4);
  }
  const Offsets offsets{0, rows / 4, rows / 4, rows / 2, rows / 4 * 3, rows};
  CHECK(require_loop<Product>(compile(Product::kSource), input, offsets).repaired == 2);
}

TEST_CASE("a multiplier that overflows where the loop does not gives the loop's result") {
  std::vector<float> input(many_rows(), 1e30F);
  std::fill(input.end() - 1000, input.end(), 0.5F);
  require_loop<Doubling>(compile(Doubling::kSource), input,
                         {0, static_cast<std::int64_t>(input.size())}, 1e-6);
}

TEST_CASE("several columns of several types go in and out") {
  const std::size_t rows = many_rows() / 4;
  const auto amounts = uniform<std::int16_t>(rows, -99, 99);
  const auto weights = uniform<std::int64_t>(rows, 0, 1L << 40);
  const auto skips = uniform<std::uint8_t>(rows, 0, 2);
  std::vector<std::int64_t> totals(rows);
  std::vector<std::uint8_t> signs(rows);
  for (std::int64_t total = 0, row = 0; std::cmp_less(row, rows); ++row) {
    totals[row] = total += skips[row] != 0 ? 0 : 3 * amounts[row] * weights[row];
    signs[row] = total < 0;
  }

  const Array amount(amounts, device());
  const Array weight(weights, device());
  const Array skip(Column(Type::Bool, skips.data(), rows), device());
  const Array total(Type::Int64, rows, device());
  const Array negative(Type::UInt8, rows, device());
  compile(R"(
    int scale = 1;
    struct Out { long total; uint8_t negative; float unwanted; };
    long step(long s, short amount, long weight, bool skip) { return skip ? s : s + scale * amount * weight; }
    Out emit(long s) { return {s, s < 0, 1.0f}; })")(
      {.inputs = {{"skip", skip}, {"weight", weight}, {"amount", amount}},
       .outputs = {{"negative", negative}, {"total", total}},
       .parameters = {{"scale", 3}}});
  require_same(total.to_vector<std::int64_t>(), totals);
  require_same(negative.to_vector<std::uint8_t>(), signs);
}

TEST_CASE("results are the same bits on every run") {
  const std::vector<float> input = uniform(many_rows(), -1.0F, 1.0F);
  const Offsets offsets{0, 10, static_cast<std::int64_t>(input.size())};
  const Runner scan = compile(Ema::kSource);
  const std::vector<float> once = run<float>(scan, input, offsets).values;
  for (int again = device().is_cuda() ? 100 : 4; again > 0; --again)
    require_same(run<float>(scan, input, offsets).values, once);
}

}  // namespace
}  // namespace scanjit::test
