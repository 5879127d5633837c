// What only the CPU's kernels do: threads that come and go, wide states, and segments that
// interleave.
#include <bit>
#include <cmath>
#include <cstring>

#include "tests/engine/scans/oracle.hpp"

namespace scanjit::test {
namespace {

using Words = std::vector<std::uint32_t>;

Words bits_of(const Scan& scan, const std::vector<float>& input, const Offsets& offsets) {
  std::vector<float> out(input.size());
  scan.run({.inputs = {{"x", input}},
            .outputs = {{"out", out}},
            .segments = Segments::offsets(offsets)});
  Words bits(out.size());
  std::memcpy(bits.data(), out.data(), out.size() * sizeof(float));
  return bits;
}

TEST_CASE("the number of threads changes no bit, even of a NaN") {
  // A negative row stops it forgetting, and a large one clears a NaN.
  constexpr const char* kSource = R"(
    float step(float s, float x) { return x > 1.999f ? 1 : (x < 0 ? 1 : 0.5f) * s + x; })";
  constexpr std::int64_t kRows = 3'000'017;
  std::vector<float> input = uniform(kRows, 0.0F, 2.0F);
  for (const auto& [begin, end] : {std::pair{200'000, 260'000}, {700'000, 1'500'000}})
    std::fill(&input[begin], &input[end], -0.1F);
  for (std::uint32_t row = 0; row < kRows; row += 1 + row % 2003)
    input[row] = std::bit_cast<float>(0x7fc00000 | row << 31 | (row & 0xffff));

  const Strategy strategy = GENERATE(Strategy::Scan, Strategy::Speculative, Strategy::Auto);
  const auto compiled = [](int threads, Strategy chosen) {
    return Engine({.threads = threads}).compile(kSource, {.strategy = chosen});
  };
  const Scan alone = compiled(1, strategy);
  const Scan together = compiled(6, strategy);
  for (const Offsets& offsets : {Offsets{0, kRows}, offsets_from(kRows, [] { return 70'001; })}) {
    const Words bits = bits_of(alone, input, offsets);
    require_same(bits_of(together, input, offsets), bits);
    if (strategy != Strategy::Speculative) continue;
    const auto number = [](std::uint32_t word) {
      return std::isnan(std::bit_cast<float>(word)) ? ~0U : word;
    };
    CHECK(std::ranges::equal(bits, bits_of(compiled(1, Strategy::Serial), input, offsets), {},
                             number, number));
  }
}

// A long delay, a sum of it, and a mixer that forgets at a zero.
SCANJIT_OPERATOR(
    Wide, struct S { uint32_t taps[66], sum, mixed; }; S step(S s, uint32_t x) {
      s.sum += s.taps[65];
      s.mixed = x == 0 ? s.sum : (s.mixed ^ x) * 31;
      for (int i = 65; i > 0; --i) s.taps[i] = s.taps[i - 1];
      s.taps[0] = x;
      return s;
    } uint32_t emit(S s) { return s.mixed; });

TEST_CASE("a state too wide for lanes runs a chunk at a time") {
  const Runner scan = compile(Wide::kSource, {.strategy = Strategy::Speculative});
  const Words input = uniform<std::uint32_t>(50'000, 0, 20);
  for (const Layout& layout : layouts(input.size()))
    require_loop<Wide>(scan, input, layout.offsets);
}

// Has a delay, a `first`, and a parameter that may differ by segment.
constexpr const char* kTracer = R"(
  uint32_t base = 31;
  struct S { uint32_t hash, previous; };
  S init() { return {5, 6}; }
  S first(uint32_t x) { return {x ^ 9, x}; }
  S step(S s, uint32_t x) { return {s.hash * base + x + 3 * s.previous, x}; }
  uint32_t emit(S s) { return s.hash + 7 * s.previous; })";

// The outputs, which overwrite the input unless they are final, and then the final states.
Words run_stream(const Scan& scan, Words rows, Request request, std::size_t count,
                 std::string_view kernel) {
  const Words bases = uniform<std::uint32_t>(count, 0, 99);
  Words hashes = uniform<std::uint32_t>(count, 0, ~0U);
  Words finals(count);
  request.inputs = {{"x", rows}};
  request.outputs = {{"out", request.mode == Mode::Final ? finals : rows}};
  request.parameters = {{"base", Column(bases)}};
  request.initial_state = {{"hash", Column(hashes)}};
  request.final_state = {{"hash", hashes}};
  CHECK(scan.run(request).stats().kernel == kernel);
  for (const Words& more : {finals, hashes}) rows.insert(rows.end(), more.begin(), more.end());
  return rows;
}

TEST_CASE("segments that interleave give what each gives on its own") {
  const Engine engine({.threads = 3});
  const Scan chosen = engine.compile(kTracer);
  const Scan in_order = engine.compile(kTracer, {.strategy = Strategy::Scan});
  const Words input = uniform<std::uint32_t>(2 * 170 * 301, 0, ~0U);
  const auto narrow = uniform<std::int16_t>(input.size(), 1, 300);
  const auto wide = uniform<std::int64_t>(input.size(), 1, 300);
  const std::vector<std::pair<Segments, std::size_t>> forms{
      {Segments::ids(narrow, 302), 302},
      {Segments::ids(wide, 302), 302},
      {Segments::groups(wide), 305},
      {Segments::axis({2, 170, 301}, 1), 2 * 301},
      {Segments::axis({170, 200}, 0, {602, 3}), 200}};
  for (const auto& [segments, count] : forms) {
    for (const auto& [mode, direction] : {std::pair{Mode::Exclusive, Direction::Reverse},
                                          {Mode::Exclusive, Direction::Forward},
                                          {Mode::Final, Direction::Forward}}) {
      const Request request{.segments = segments, .mode = mode, .direction = direction};
      const bool axis = segments.form() == Segments::Form::Axis;
      require_same(run_stream(chosen, input, request, count, axis ? "band-loop" : "group-loop"),
                   run_stream(in_order, input, request, count, "scan"));
    }
  }
}

TEST_CASE("a repair is compiled when a seam first fails, or by prepare") {
  constexpr const char* kFloored =
      "double step(double s, double x) { return std::max(0.0, s + x); }";
  std::vector<double> input = uniform(50'000, 0.0, 1.0);
  std::vector<double> out(input.size());
  const Request request{.inputs = {{"x", input}}, .outputs = {{"out", out}}};
  const Scan scan = Engine({.cache_max_bytes = 0}).compile(kFloored, {.strategy = Strategy::Scan});
  const bool prepares = GENERATE(false, true);
  CHECK((prepares ? scan.prepare(request) : scan.run(request).stats()).cache == CacheResult::Miss);
  CHECK(scan.run(request).stats().compile_ms == 0);

  input[20'000] = NAN;
  const Stats stats = scan.run(request).stats();
  CHECK(stats.repaired == 1);
  CHECK(stats.cache == (prepares ? CacheResult::Memory : CacheResult::Miss));
  CHECK((stats.compile_ms == 0) == prepares);
  CHECK(out[20'001] == input[20'001]);
  CHECK(scan.run(request).stats().cache == CacheResult::Memory);
}

TEST_CASE("the loop beside an exact scan waits for prepare, even if there are no rows") {
  std::vector<int> none;
  const Request request{.inputs = {{"x", none}}, .outputs = {{"out", none}}};
  const Scan sum =
      Engine({.cache_max_bytes = 0})
          .compile("int step(int s, int x) { return s + x; }", {.strategy = Strategy::Scan});
  CHECK(sum.run(request).rows() == 0);
  CHECK(sum.prepare(request).cache == CacheResult::Miss);
}

TEST_CASE("interleaved ids are checked first, and may be overwritten") {
  const Scan scan = Engine().compile(Hash::kSource);
  const Words input = uniform<std::uint32_t>(10'000, 0, ~0U);
  Words ids = uniform<std::uint32_t>(input.size(), 0, 9);
  const auto run_into = [&](Words& out, std::size_t count) {
    const Result result = scan.run({.inputs = {{"x", input}},
                                    .outputs = {{"out", out}},
                                    .segments = Segments::ids(ids, count),
                                    .direction = Direction::Reverse});
    CHECK(result.stats().kernel == "group-loop");
  };
  Words apart(input.size());
  CHECK_THROWS_WITH(run_into(apart, 9), contains("count of ids"));
  CHECK(std::ranges::count(apart, 0) == std::ssize(apart));
  run_into(apart, 10);
  run_into(ids, 10);
  require_same(ids, apart);
}

}  // namespace
}  // namespace scanjit::test
