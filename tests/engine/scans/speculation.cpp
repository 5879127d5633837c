// Operators with no monoid give the loop's bits, however slowly they forget.
#include "tests/engine/scans/oracle.hpp"

namespace scanjit::test {
namespace {

using Words = std::vector<std::uint32_t>;

SCANJIT_OPERATOR(
    Envelope, float step(float e, float x) {
      const float level = std::abs(x);
      return e + (level > e ? 0.5f : 0.05f) * (level - e);
    });
// Forgets at a zero, and nowhere else.
SCANJIT_OPERATOR(
    Mixer, uint32_t init() { return 3; } uint32_t step(uint32_t h, uint32_t x) {
      return x == 0 ? 1 : (h ^ x) * 16777619;
    });
// A count before the mixer and a total after it, neither of which ever forgets.
SCANJIT_OPERATOR(
    Around, struct S { uint32_t count, mixed, total; }; S step(S s, uint32_t x) {
      return {s.count + 1, x == 0 ? s.count : (s.mixed ^ x) * 16777619, s.total + s.mixed};
    } uint32_t emit(S s) { return s.total ^ s.mixed; });
// A monoid between two stages that have none.
SCANJIT_OPERATOR(
    Between, struct S { uint32_t a, sum, b; }; S step(S s, uint32_t x) {
      if (x == 0) return {};
      return {(s.a ^ x) * 31, s.sum + s.a, (s.b ^ s.sum) * 33};
    } uint32_t emit(S s) { return s.b; });
// Its sum's monoid fails where the sum wraps inside the maximum.
SCANJIT_OPERATOR(
    Wraps,
    struct S {
      int tail;
      uint32_t mixed;
    };
    S step(S s, uint32_t x) {
      return {std::max(int(uint32_t(s.tail) + x), 0), x == 0 ? 1 : (s.mixed ^ x) * 31};
    } uint32_t emit(S s) { return s.tail + s.mixed; });

// Every few rows is a zero, apart from stretches of about `length` rows.
Words with_stretches(std::size_t length) {
  Words input = uniform<std::uint32_t>(many_rows(), 0, 7);
  Random random(length);
  for (std::size_t row = 0; length > 0 && row < input.size(); row += random() % (2 * length)) {
    for (std::size_t end = row + length / 2 + random() % length; row < std::min(end, input.size());)
      input[row++] |= 8;
  }
  return input;
}

Offsets giant_among_tiny(std::size_t rows) {
  return offsets_from(rows, [rows, count = 0]() mutable {
    return ++count == 500 ? static_cast<std::int64_t>(rows / 8 * 7) : count % 4;
  });
}

Offsets middling(std::size_t rows) {
  return offsets_from(rows, [] { return 1500; });
}

template <class Op>
void require_exact_over_stretches() {
  const Runner scan = compile(Op::kSource, {.strategy = Strategy::Speculative});
  const std::size_t rows = many_rows();
  for (const std::size_t length : {std::size_t{0}, rows / 100, rows / 6, 2 * rows}) {
    INFO("stretches of " << length);
    const Words input = with_stretches(length);
    const Offsets sevenths = offsets_from(rows, [&] { return rows / 7; });
    for (const Offsets& offsets : {giant_among_tiny(rows), sevenths}) {
      const Stats stats = require_loop<Op>(scan, input, offsets);
      CHECK(stats.kernel == "speculation");
      CHECK(stats.repaired == 0);
    }
  }
}

TEST_CASE("speculation gives the loop's floats, with a monoid or without") {
  const std::vector<float> input = uniform(many_rows(), -1.0F, 1.0F);
  const Runner envelope = compile(Envelope::kSource, {.strategy = Strategy::Speculative});
  const Runner average = compile(Ema::kSource, {.strategy = Strategy::Speculative, .exact = true});
  for (const auto& [name, offsets] : layouts(input.size())) {
    INFO(name);
    CHECK(require_loop<Envelope>(envelope, input, offsets).kernel == "speculation");
    require_loop<Ema>(average, input, offsets);
  }
}

TEST_CASE("stretches that do not forget are run again") { require_exact_over_stretches<Mixer>(); }

TEST_CASE("integer monoids are scanned around the guessed stages") {
  require_exact_over_stretches<Around>();
  require_exact_over_stretches<Between>();
}

TEST_CASE("a monoid that fails beside a guess still gives the loop's result") {
  const Runner scan = compile(Wraps::kSource, {.strategy = Strategy::Speculative});
  Words input = with_stretches(0);
  for (std::size_t row = 0; row < input.size(); row += 7) input[row] = 0x30000000;
  for (const auto& layout : layouts(input.size())) require_loop<Wraps>(scan, input, layout.offsets);
}

TEST_CASE("speculation in place loses no input that it may need again") {
  const Runner scan = compile(Mixer::kSource, {.strategy = Strategy::Speculative});
  const Offsets offsets = GENERATE(giant_among_tiny(many_rows()), middling(many_rows()));
  const Array bounds(offsets, device());
  for (const std::size_t length : {std::size_t{0}, std::size_t{600}, many_rows() / 6}) {
    const Words input = with_stretches(length);
    const Array rows(input, device());
    const Stats stats = scan({.inputs = {{"x", rows}},
                              .outputs = {{"out", rows}},
                              .segments = Segments::offsets(bounds)});
    CHECK(stats.repaired == 0);
    require_same(rows.to_vector<std::uint32_t>(), plain_loop<Mixer>(input, offsets));
  }
}

TEST_CASE("bad offsets are an error in a speculation, and the next run works") {
  const Runner scan = compile(Mixer::kSource, {.strategy = Strategy::Speculative});
  const Words input = with_stretches(600);
  const auto rows = static_cast<std::int64_t>(input.size());
  for (const std::int64_t bad : {std::int64_t{-5}, rows / 4, rows << 20})
    CHECK_THROWS_AS(run<std::uint32_t>(scan, input, {0, rows / 2, bad, rows}), Error);
  require_loop<Mixer>(scan, input, {0, rows / 2, rows});
}

TEST_CASE("rows too wide for a full slice run as the loop") {
  const Words input = with_stretches(many_rows() / 6);
  const Offsets offsets = giant_among_tiny(input.size());
  const Array x(input, device());
  const Array bounds(offsets, device());
  const Array last(Type::UInt32, input.size(), device());
  const std::string source = std::string(Mixer::kSource) + R"(
    struct Wide { double unwanted[8]; uint32_t last; };
    Wide emit(uint32_t h) { return {{}, h}; })";
  compile(source, {.strategy = GENERATE(Strategy::Speculative, Strategy::Serial)})(
      {.inputs = {{"x", x}}, .outputs = {{"last", last}}, .segments = Segments::offsets(bounds)});
  require_same(last.to_vector<std::uint32_t>(), plain_loop<Mixer>(input, offsets));
}

}  // namespace
}  // namespace scanjit::test
