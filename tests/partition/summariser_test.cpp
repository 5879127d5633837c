// Partitions that run from predicted states, against the loop over all their rows.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <random>
#include <string>
#include <vector>

#include "tests/engine/backend.hpp"
#include "tests/support/catch.hpp"

namespace scanjit::test {
namespace {

using Numbers = std::vector<double>;

Scan make_scan(std::string_view source, const Options& options = {}) {
  static const Engine engine({.threads = 2});
  return engine.compile(source, options);
}

Array array_of(const Numbers& numbers, Type type) {
  std::vector<char> bytes;
  for (const double number : numbers) {
    const Scalar value = Scalar(number).to(type).value();
    std::copy_n(static_cast<const char*>(value.data()), size_of(type), std::back_inserter(bytes));
  }
  return {Column(type, bytes.data(), numbers.size()), device()};
}

void append(Numbers& numbers, const Array& array) {
  const Array host(array, Device::cpu());
  for (std::size_t i = 0; i < host.size(); ++i) {
    const Scalar value(host.type(), static_cast<char*>(host.data()) + i * size_of(host.type()));
    numbers.push_back(value.as<double>().value());
  }
}

Numbers draw(std::size_t rows, int least, int most, double unit = 1) {
  std::minstd_rand random(rows + most);
  Numbers numbers(rows);
  for (double& number : numbers)
    number = unit * (least + static_cast<int>(random() % (most - least + 1)));
  return numbers;
}

// Zeros, so no segment has started.
struct State {
  State(const Scan& scan, std::size_t segments) {
    std::vector<Field> fields = scan.analysis().state;
    fields.push_back({"started", Type::Bool});
    for (const auto& [name, type] : fields) {
      const Array& array = arrays.emplace_back(array_of(Numbers(segments), type));
      in.push_back({name, Column(array)});
      out.push_back({name, array});
    }
  }

  std::vector<Array> arrays;
  std::vector<Setting> in;
  std::vector<Output> out;
};

// The rows of an operator with one input and one output.
struct Data {
  Numbers x{};
  std::vector<std::size_t> cuts{};  ///< Where each partition but the last ends.
  Numbers ids{};                    ///< None if the rows are one segment.
  std::size_t segments = 1;
  Request options{};
};

struct Partition {
  Partition(const Scan& scan, const Data& data, std::size_t begin, std::size_t end)
      : request(data.options) {
    const auto slice = [&](const Numbers& all, Type type) {
      return array_of({all.begin() + std::ptrdiff_t(begin), all.begin() + std::ptrdiff_t(end)},
                      type);
    };
    x = slice(data.x, scan.analysis().inputs[0].type);
    out = Array(scan.analysis().outputs[0].type, end - begin, device());
    request.inputs = {{"x", x}};
    request.outputs = {{"out", out}};
    if (data.ids.empty()) return;
    ids = slice(data.ids, Type::Int32);
    request.segments = Segments::ids(ids, data.segments);
  }

  const Request& between(const State& from, const State& to) {
    request.initial_state = from.in;
    request.final_state = to.out;
    return request;
  }

  Array x;
  Array ids;
  Array out;
  Request request;
};

struct Partitioned {
  Numbers out{};
  int chained = 0;  ///< Partitions that could not run from their predicted state.
};

Partitioned run_partitions(const Scan& scan, const Data& data) {
  std::vector<Partition> partitions;
  for (std::size_t i = 0; i <= data.cuts.size(); ++i) {
    partitions.emplace_back(scan, data, i > 0 ? data.cuts[i - 1] : 0,
                            i < data.cuts.size() ? data.cuts[i] : data.x.size());
  }
  const bool reverse = data.options.direction == Direction::Reverse;
  if (reverse) std::ranges::reverse(partitions);
  const std::size_t count = partitions.size();
  std::vector<State> predicted;
  std::vector<State> actual;
  for (std::size_t i = 0; i <= count; ++i) {
    predicted.emplace_back(scan, data.segments);
    actual.emplace_back(scan, data.segments);
  }

  const Summariser summariser(scan);
  std::vector<Summary> summaries(count);
  for (int round = 0; round < summariser.rounds(); ++round) {
    for (std::size_t i = 0; i < count; ++i)
      summaries[i] =
          summariser.summarise(partitions[i].between(predicted[i], predicted[i + 1]), round);
    for (std::size_t i = 0; i < count; ++i)
      summariser.apply(summaries[i], partitions[i].between(predicted[i], predicted[i + 1]));
  }

  Partitioned result;
  bool trusted = true;
  for (std::size_t i = 0; i < count; ++i) {
    result.chained += trusted ? 0 : 1;
    scan.run(partitions[i].between(trusted ? predicted[i] : actual[i], actual[i + 1])).wait();
    trusted = trusted && summariser.rounds() > 0 &&
              summariser.agrees(summaries[i], predicted[i + 1].out, actual[i + 1].out);
  }
  if (reverse) std::ranges::reverse(partitions);
  for (const Partition& partition : partitions) append(result.out, partition.out);
  return result;
}

// Gives the number of partitions that had to be chained.
int check(std::string_view source, const Data& data, double tolerance = 0, Options options = {}) {
  const Partitioned result = run_partitions(make_scan(source, options), data);
  options.strategy = Strategy::Serial;
  const Scan loop = make_scan(source, options);
  const Partition whole(loop, data, 0, data.x.size());
  loop.run(whole.request).wait();
  Numbers expected;
  append(expected, whole.out);

  const auto same = [&](double a, double b) {
    return a == b || (std::isnan(a) && std::isnan(b)) || std::abs(a - b) <= tolerance;
  };
  const auto wrong = std::ranges::mismatch(result.out, expected, same).in1;
  CHECK(wrong - result.out.begin() == std::ssize(expected));
  return result.chained;
}

// Partitions that are empty, shorter than a delay, and many tiles long.
Data ragged(Numbers x) { return {.x = std::move(x), .cuts = {0, 1, 3, 3, 4, 700, 701, 20'000}}; }

// Some groups first appear late, and skip partitions.
Data grouped(Numbers x, std::size_t segments = 7) {
  Data data = ragged(std::move(x));
  data.ids = draw(data.x.size(), 0, static_cast<int>(segments) - 2);
  data.segments = segments;
  return data;
}

constexpr std::size_t kRows = 50'000;

constexpr auto kEma =
    "double k = 0.01; double first(double x) { return x; }"
    "double step(double s, double x) { return s + k * (x - s); }";

constexpr auto kHash = "unsigned step(unsigned s, unsigned x) { return 31 * s + x; }";

constexpr auto kVariance = R"(
  struct S { int n; double mean, m2; };
  S step(S s, double x) {
    const double d = x - s.mean;
    s.mean += d / ++s.n;
    s.m2 += d * (x - s.mean);
    return s;
  }
  double emit(S s) { return s.m2 / s.n; })";

constexpr auto kWindow = R"(
  struct S { int sum; int last[3]; };
  S first(int x) { return {3 * x, {x, x, x}}; }
  S step(S s, int x) { return {s.sum + x - s.last[2], {x, s.last[0], s.last[1]}}; }
  int emit(S s) { return s.sum; })";

std::string code_of(const std::function<void()>& call) {
  try {
    call();
  } catch (const Error& error) {
    return error.code();
  }
  return "no error";
}

}  // namespace

TEST_CASE("there is a round for each level, and one for delays") {
  const auto rounds = [](std::string_view source, const Options& options = {}) {
    return Summariser(make_scan(source, options)).rounds();
  };
  CHECK(rounds(kEma) == 1);
  CHECK(rounds(kVariance) == 3);
  CHECK(rounds(kWindow) == 2);
  CHECK(rounds(kHash, {.exact = true}) == 1);
  CHECK(rounds(kEma, {.exact = true}) == 0);
  CHECK(rounds(kEma, {.strategy = Strategy::Serial}) == 0);
  CHECK(rounds("float step(float s, float x) { return tanh(s + x); }") == 0);
}

TEST_CASE("predicted states are the loop's") {
  const auto source = GENERATE(as<std::string>{}, kHash, kWindow,
                               R"(unsigned init() { return ~0u; }
        unsigned step(unsigned s, uint8_t x) {
          s ^= x;
          for (int i = 0; i < 8; ++i) s = s >> 1 ^ (s & 1 ? 0xEDB88320u : 0);
          return s;
        })",
                               // One variable has the flag's name, and another is never read.
                               R"(struct S { int sum, started, twice; };
        S step(S s, int x) { return {s.sum + x - 50, max(s.started, s.sum), 2 * s.started}; }
        int emit(S s) { return s.twice; })");
  CAPTURE(source);
  CHECK(check(source, ragged(draw(kRows, 0, 100))) == 0);
  CHECK(check(source, grouped(draw(kRows, 0, 100))) == 0);
}

TEST_CASE("a state machine is predicted") {
  constexpr auto kLexer = R"(
    int step(int s, uint8_t x) {
      switch (s) {
        case 0: return x < 10 ? 1 : x < 30 ? 2 : x == 40 ? 3 : x > 90 ? 4 : 0;
        case 1: return x < 15 ? 1 : x == 46 || x == 69 ? 2 : 0;
        case 2: return x < 35 ? 2 : x > 80 ? 4 : 0;
        case 3: return x == 40 || x == 41 ? 0 : x == 92 ? 4 : 3;
        default: return x < 50 ? 3 : x < 70 ? 1 : 0;
      }
    })";
  CHECK(check(kLexer, grouped(draw(kRows, 0, 100))) == 0);
}

TEST_CASE("rounded states are predicted within rounding") {
  CHECK(check(kEma, ragged(draw(kRows, -999, 999, 0.001)), 1e-14) == 0);
  CHECK(check(kVariance, grouped(draw(kRows, -999, 999, 0.001)), 1e-12) == 0);
}

TEST_CASE("a state that cancels to zero raises no alarm") {
  // The last rows of each group take away all that it holds.
  Data data{.cuts = {3'000, 15'000}, .segments = 3'000};
  const Numbers noise = draw(12'000, 1, 999, 0.001);
  Numbers states(data.segments);
  for (std::size_t row = 0; row < 18'000; ++row) {
    double& state = states[row % data.segments];
    data.ids.push_back(static_cast<double>(row % data.segments));
    data.x.push_back(row < noise.size() ? noise[row] : -0.7 * state);
    state = 0.7 * state + data.x.back();
  }
  CHECK(check("double step(double s, double x) { return 0.7 * s + x; }", data, 1e-14) == 0);
}

TEST_CASE("partitions take the options of a request") {
  Data data = grouped(draw(kRows, -999, 999, 0.001));
  const Array gains = array_of(draw(data.segments, 1, 99, 0.001), Type::Float64);
  data.options = {.parameters = {{"k", Column(gains)}},
                  .mode = Mode::Exclusive,
                  .direction = Direction::Reverse};
  CHECK(check(kEma, data, 1e-14) == 0);
}

TEST_CASE("a summary may stand for more rows than a kernel's map") {
  CHECK(check(kHash, {.x = draw(1'300'000, 0, 9), .cuts = {1'200'000}}) == 0);
}

TEST_CASE("partitions are chained from a map that fails") {
  Data data{.x = draw(4'000, 0, 9), .cuts = {1'000, 2'000, 3'000}};
  SECTION("wrapping inside a maximum") {
    data.x[1'500] = std::numeric_limits<int>::max();
    CHECK(check("int step(int s, int x) { return max(s + x, 0); }", data) == 2);
  }
  SECTION("a sum that overflows only in the loop") {
    data.x[500] = data.x[1'500] = 3e38;
    data.x[1'501] = -3e38;
    CHECK(check("float step(float s, float x) { return s + x; }", data, 1e32) == 2);
  }
  SECTION("a claim that is false for large values") {
    data.x[2'500] = 1'000'000;
    CHECK(check("int step(int s, int x) { return x > 9999 ? s * 3 : s + x; }"
                "int encode(int x) { return x; } int compose(int a, int b) { return a + b; }"
                "int decode(int m, int s) { return s + m; }",
                data) == 1);
  }
  SECTION("no monoid") {
    CHECK(check("unsigned step(unsigned s, unsigned x) { return (s ^ x) * 16777619u; }", data) ==
          3);
  }
}

TEST_CASE("partitions are chained from a summary that loses what the loop keeps") {
  Data data{.x = Numbers(4'000, 1), .cuts = {1'000, 2'000, 3'000}};
  SECTION("a product that comes back from underflow") {
    data.x[0] = 1e30;
    data.x[1'500] = data.x[1'501] = 1e-165;
    data.x[2'500] = 1e300;
    CHECK(check("double init() { return 1; } double step(double s, double x) { return s * x; }",
                data, 1e-14) == 2);
  }
  SECTION("a large term that the step has forgotten") {
    // The first state ends as 1e-30, and the term as 1e-60.
    data.x[0] = -1e300;
    data.x[1'400] = -1e270;
    data.x[1'500] = data.x[1'501] = 1e-165;
    data.x[2'500] = 1e30;
    CHECK(check("double step(double s, double x) { return x < 0 ? s - x : s * x; }"
                "double emit(double s) { return std::min(s, 2.0); }",
                data, 1e-14) == 2);
  }
  SECTION("a logarithm of an average at rest") {
    std::fill(data.x.begin() + 10, data.x.end(), 0);
    CHECK(check("float step(float s, float x) { return 0.9f * s + x; }"
                "float emit(float s) { return log(s); }",
                data, 1e-3) == 3);
  }
  SECTION("a state that rests short of a parameter, and then leaves it") {
    std::ranges::fill(data.x, 0.9);
    std::fill(data.x.begin() + 3'000, data.x.end(), 1.03);
    const Array limit = array_of({3}, Type::Float64);
    data.options.parameters = {{"k", Column(limit)}};
    CHECK(check("double k; double step(double s, double x) { return k + x * (s - k); }", data,
                1e-6) == 3);
  }
}

TEST_CASE("an average in silence is predicted") {
  Data data = ragged(Numbers(kRows));
  data.x[2] = 1;
  CHECK(check("float step(float s, float x) { return 0.9f * s + x; }", data, 1e-6) == 0);
}

TEST_CASE("a summary serves the same operator anywhere, and nothing else") {
  const Scan scan = make_scan(kHash);
  const State from(scan, 1);
  const State to(scan, 1);
  Partition partition(scan, {.x = {4, 0, 7}}, 0, 3);
  const Request request = partition.between(from, to);
  const Summariser summariser(scan);
  const Summary summary = summariser.summarise(request, 0);

  Summariser(Engine().compile(std::string("// The same.\n") + kHash)).apply(summary, request);
  CHECK(to.arrays[0].to_vector<unsigned>() == std::vector{4U * 31 * 31 + 7});

  const Summariser other(make_scan("unsigned step(unsigned s, unsigned x) { return 33 * s + x; }"));
  CHECK(code_of([&] { other.apply(summary, request); }) == "summary");
  for (std::size_t i = 0; i < summary.size(); ++i) {
    Summary damaged = summary;
    damaged[i] ^= std::byte{1};
    CHECK(code_of([&] { summariser.apply(damaged, request); }) == "summary");
    CHECK(code_of([&] { summariser.apply(std::span(summary).first(i), request); }) == "summary");
  }

  Request bad = request;
  CHECK(code_of([&] { static_cast<void>(summariser.summarise(bad, 1)); }) == "round");
  bad.segments = Segments::groups(partition.x);
  CHECK(code_of([&] { static_cast<void>(summariser.summarise(bad, 0)); }) == "segments");
  bad.final_state.pop_back();
  CHECK(code_of([&] { summariser.apply(summary, bad); }) == "missing-column");
  const State wide(scan, 2);
  CHECK(code_of([&] { summariser.apply(summary, partition.between(wide, wide)); }) ==
        "column-length");
}

}  // namespace scanjit::test
