// Windows and lags, against a loop that starts afresh for every row.
#include <array>
#include <limits>
#include <numeric>

#include "tests/engine/scans/nullable.hpp"
#include "tests/engine/scans/surface.hpp"

namespace scanjit::test {
namespace {

// With a `first`, a parameter in its maps, and a variable that nothing reads.
SCANJIT_OPERATOR(
    Digits, uint32_t base = 31; struct S { uint32_t hash, unread; };
    S first(uint32_t x) { return {x ^ 9, 1}; } S step(S s, uint32_t x) {
      return {s.hash * base + x, s.hash ^ x};
    } uint32_t emit(S s) { return s.hash + 11 * s.unread; });
SCANJIT_OPERATOR(Sum, double step(double s, double x) { return s + x; });
SCANJIT_OPERATOR(Floored, int step(int s, int x) { return s + x < 0 ? 0 : s + x; });
// So large a state leaves room only for short chunks, and for few of them.
SCANJIT_OPERATOR(
    Powers, struct S { uint64_t sums[17]; }; S step(S s, uint32_t x) {
      for (int i = 0; i < 17; ++i) s.sums[i] = s.sums[i] * (2 * i + 3) + x;
      return s;
    } uint32_t emit(S s) {
      uint64_t all = 0;
      for (const uint64_t sum : s.sums) all ^= sum;
      return uint32_t(all >> 7);
    });

struct Case {
  std::int64_t width = 1;
  Offsets on{};  // For each input row.
  std::size_t min_rows = 1;
  Nulls nulls = Nulls::Nan;
  Direction direction = Direction::Forward;
};

template <class Op, class T>
std::optional<T> loop(const Nullable<T>& x, std::span<const std::int64_t> rows, const Case& how) {
  const auto is_outside = [&](const std::int64_t& row) {
    return how.on.empty() ? &rows.back() - &row >= how.width
                          : std::abs(how.on[rows.back()] - how.on[row]) >= how.width;
  };
  std::vector<T> window;
  for (auto row = std::ranges::partition_point(rows, is_outside); row != rows.end(); ++row) {
    if (x[*row]) window.push_back(*x[*row]);
  }
  if (window.size() < how.min_rows) return std::nullopt;
  return plain_loop<Op>(window, {0, std::ssize(window)}).back();
}

template <class Op, class T>
void require_windows(const Runner& scan, const Shape& shape, const Nullable<T>& x, const Case& how,
                     double tolerance = 0) {
  INFO(shape.name << ", width " << how.width);
  Nullable<T> wanted(shape.output_rows);
  for (const Offsets& segment : shape.reads) {
    const Offsets rows = directed(segment, how.direction);
    std::optional<T> last;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (x[rows[i]]) last = loop<Op>(x, std::span(rows).first(i + 1), how);
      wanted[rows[i]] = x[rows[i]] || how.nulls == Nulls::Hold ? last : std::nullopt;
    }
  }
  const NullableInput input(x);
  const Array on(how.on, device());
  Request request{.inputs = {input}, .segments = shape.segments, .direction = how.direction};
  if (how.nulls == Nulls::Nan) request.inputs[0].validity = {};
  request.window = {how.width, how.on.empty() ? std::nullopt : std::optional<Column>(on),
                    how.min_rows};
  require_same(run_nullable<T>(scan, request, wanted.size()), wanted, tolerance);
}

template <class T>
Nullable<T> valid(const std::vector<T>& values) {
  return {values.begin(), values.end()};
}

Nullable<std::uint32_t> words(const Shape& shape) {
  return valid(uniform<std::uint32_t>(shape.input_rows, 0, 1000));
}

// Ties, and now and then a gap that empties a window.
Offsets times(const Shape& shape, Random& random) {
  Offsets on(shape.input_rows);
  for (const Offsets& segment : shape.reads) {
    std::int64_t now = -5000;
    for (const std::int64_t row : segment)
      on[row] = now += random() % 700 == 0 ? 900 : static_cast<std::int64_t>(random() % 3);
  }
  return on;
}

constexpr std::size_t kRows = 18'001;  // Several tiles, on either device.

TEST_CASE("a window of any width gives the loop over its rows") {
  const Runner scan = compile(Digits::kSource);
  Random random(3);
  const std::vector<Shape> all = shapes(kRows, 700, random);
  for (const Shape& shape : {all[0], all[1]}) {
    const Offsets on = times(shape, random);
    for (const std::int64_t width : {1, 2, 3, 20, 32, 33, 34, 97, 177, 178, 353, 400, 2500, 9000}) {
      require_windows<Digits>(scan, shape, words(shape), {width});
      require_windows<Digits>(scan, shape, words(shape), {width, on});
    }
  }
}

TEST_CASE("windows of rows run in reverse, and over a column with a stride") {
  const Runner scan = compile(Digits::kSource);
  Random random(9);
  const Shape whole = shapes(kRows, 1, random)[0];
  for (const std::int64_t width : {18, 2300})
    require_windows<Digits>(scan, whole, words(whole),
                            {.width = width, .direction = Direction::Reverse});

  const auto both = uniform<std::uint32_t>(2 * kRows, 0, 1000);
  std::vector<std::uint32_t> even(kRows);
  for (std::size_t row = 0; row < kRows; ++row) even[row] = both[2 * row];
  const Array packed(even, device());
  const Array spaced(both, device());
  const auto digits = [&](const Column& x) {
    return run_nullable<std::uint32_t>(scan, {.inputs = {{"x", x}}, .window = Window{40}}, kRows);
  };
  require_same(digits({Type::UInt32, spaced.data(), kRows, 2}), digits(packed));
}

TEST_CASE("a window's start may leap over many tiles, and stand still for many") {
  const Runner scan = compile(Digits::kSource);
  Random random(10);
  const Shape whole = shapes(kRows, 1, random)[0];
  // Bursts of ties, whose windows leave one at a time among the sparse rows after them.
  Offsets on(kRows, std::numeric_limits<std::int64_t>::min());
  for (std::size_t row = 1; row < kRows; ++row)
    on[row] = on[row - 1] + std::int64_t{row % 9000 > 8000 || row % 1300 == 0};
  for (const std::int64_t width : {1, 5, 300})
    require_windows<Digits>(scan, whole, words(whole), {width, on});
}

TEST_CASE("a window may have a large state") {
  const Runner scan = compile(Powers::kSource);
  Random random(11);
  const Shape whole = shapes(1'500, 1, random)[0];
  for (const std::int64_t width : {2, 4, 33, 400})
    require_windows<Powers>(scan, whole, words(whole), {width});
}

template <class T>
struct Variance {
  struct S {
    T n, mean, squares;
  };
  S step(S s, T x) {
    const T mean = s.mean + (x - s.mean) / (s.n + 1);
    return {s.n + 1, mean, s.squares + (x - s.mean) * (x - mean)};
  }
};

TEST_CASE("sums and moments of floats are about as precise as the loop's") {
  const Runner scan = compile(R"(
    struct S { float n, mean, squares, sum; };
    S step(S s, float x) {
      const float mean = s.mean + (x - s.mean) / (s.n + 1);
      return {s.n + 1, mean, s.squares + (x - s.mean) * (x - mean), s.sum + x};
    }
    extern int shown;
    float emit(S s) { return shown == 0 ? s.mean : shown == 1 ? s.squares : s.sum; })");
  // A large offset, a trend, and a quiet stretch with outliers before a wild one.
  std::vector<float> x = uniform<float>(kRows, -1, 1);
  for (std::size_t row = 0; row < kRows; ++row) {
    x[row] = row < 5000     ? 1000 + x[row]
             : row < 9000   ? static_cast<float>(row) / 7
             : row < 15'000 ? (row % 2500 == 0 ? 1e6F : 0.1F)
                            : 1e7F * x[row];
  }
  const Array input(x, device());
  for (const std::size_t width : {20, 700, 4000}) {
    for (const int shown : {0, 1, 2}) {
      const auto got = run_nullable<float>(
          scan,
          {.inputs = {{"x", input}}, .parameters = {{"shown", shown}}, .window = Window{width}},
          kRows);
      // The largest errors of the loop and of the run so far, and the largest value.
      double of_loop = 0;
      double of_run = 0;
      double largest = 0;
      for (std::size_t row = width; row < kRows; row += 13) {
        const auto value_as = [&]<class T>(T sum) {
          typename Variance<T>::S s{};
          for (const float each : std::span(x).subspan(row + 1 - width, width)) {
            s = Variance<T>().step(s, each);
            sum += each;
          }
          return double{std::array{s.mean, s.squares, sum}[shown]};
        };
        const double right = value_as(0.0);
        of_loop = std::max(of_loop, std::abs(value_as(0.0F) - right));
        of_run = std::max(of_run, std::abs(got[row].value() - right));
        largest = std::max(largest, std::abs(right));
        INFO("width " << width << ", output " << shown << ", row " << row);
        if (!(of_run <= 8 * of_loop + 32 * 0x1p-24 * largest))
          FAIL(of_run << " against " << of_loop);
      }
    }
  }
}

TEST_CASE("windows run over every form of segments, with missing rows") {
  const Runner scan = compile(Digits::kSource, {.strategy = Strategy::Scan, .nulls = Nulls::Skip});
  Random random(4);
  for (const Shape& shape : shapes(6'000, 300, random)) {
    if (shape.name == "moved ranges") continue;
    const auto x = with_nulls(uniform<std::uint32_t>(shape.input_rows, 0, 1000), 3);
    require_windows<Digits>(scan, shape, x, {.width = 70, .min_rows = 5, .nulls = Nulls::Skip});
  }
}

TEST_CASE("a window in reverse can be on times, and hold its outputs") {
  const Runner scan = compile(Digits::kSource, {.strategy = each_strategy(), .nulls = Nulls::Hold});
  Random random(5);
  const std::vector<Shape> all = shapes(6'000, 300, random);
  for (const Shape& shape : {all[1], all[8]}) {
    const auto x = with_nulls(uniform<std::uint32_t>(shape.input_rows, 0, 1000), 3);
    require_windows<Digits>(scan, shape, x,
                            {50, times(shape, random), 3, Nulls::Hold, Direction::Reverse});
  }
}

TEST_CASE("an outlier, a NaN or an overflow leaves no trace once it has left the window") {
  const Runner scan = compile(Sum::kSource);
  Random random(6);
  const Shape whole = shapes(kRows, 1, random)[0];
  const std::vector<double> quiet = uniform<double>(kRows, 0, 1);
  std::vector<double> wild = quiet;
  wild[3000] = 1e17;
  wild[3001] = NAN;
  wild[3002] = wild[3003] = 1e308;
  wild[3004] = -1e308;
  for (const std::size_t width : {20, 3000}) {
    const auto sums = [&](const std::vector<double>& values) {
      const Array x(values, device());
      const auto out =
          run_nullable<double>(scan, {.inputs = {{"x", x}}, .window = Window{width}}, kRows);
      return Nullable<double>(out.begin() + 3004 + std::ptrdiff_t(width), out.end());
    };
    require_same(sums(wild), sums(quiet));
    require_windows<Sum>(scan, whole, valid(wild), {static_cast<std::int64_t>(width)}, 1e-13);
  }
}

TEST_CASE("a window whose maps cannot follow the loop runs as the loop") {
  Random random(7);
  const Shape whole = shapes(6'000, 1, random)[0];
  std::vector<int> x = uniform<int>(whole.input_rows, -9, 9);
  x[1000] = x[1040] = 2'000'000'000;  // Together they wrap.
  const auto wrapping = [](int s, int row) {
    return static_cast<int>(unsigned(s) + unsigned(row));
  };
  const Array input(x, device());
  const auto got = run_nullable<int>(compile(Floored::kSource),
                                     {.inputs = {{"x", input}}, .window = Window{64}}, x.size());
  Nullable<int> wanted;
  for (std::size_t row = 0; row < x.size(); ++row) {
    wanted.emplace_back(
        std::accumulate(&x[row - std::min<std::size_t>(row, 63)], &x[row] + 1, 0,
                        [&](int s, int each) { return std::max(wrapping(s, each), 0); }));
  }
  require_same(got, wanted);

  const Runner opaque = compile(Fnv::kSource, {});
  require_windows<Fnv>(opaque, whole, words(whole), {40});
  const Array hashes(Type::UInt32, x.size(), device());
  CHECK(opaque({.inputs = {{"x", hashes}}, .outputs = {{"out", hashes}}, .window = Window{2}})
            .kernel == "window-loop");
}

TEST_CASE("a window refuses times that go back, and what it has no meaning for") {
  const Runner scan = compile(Sum::kSource);
  const Array x(std::vector<double>{1, 2, 3}, device());
  const Array on(std::vector<double>{1, 3, 2}, device());
  const Array out(Type::Float64, 3, device());
  Request request{.inputs = {{"x", x}}, .outputs = {{"out", out}}, .window = Window{2, on}};
  CHECK_THROWS_WITH(scan(request), contains("decreases"));
  const Array many(uniform<double>(kRows, 0, 1), device());
  const Array room(Type::Float64, kRows, device());
  CHECK_THROWS_WITH(
      scan({.inputs = {{"x", many}}, .outputs = {{"out", room}}, .window = Window{0.5, many}}),
      contains("decreases"));
  request.window = Window{2.5};
  CHECK_THROWS_WITH(scan(request), contains("whole number"));
  request.window = Window{.width = 2, .min_rows = 3};
  CHECK_THROWS_WITH(scan(request), contains("min_rows"));
  request.window = Window{2};
  request.initial_state = {{"out", 1.0}};
  CHECK_THROWS_WITH(scan(request), contains("Stream"));
}

constexpr const char* kLagged =
    "extern int n; uint32_t step(uint32_t s, uint32_t x) { return s * 3 + lag(x, n, x + 1); }";

TEST_CASE("a lag reads its own segment, in every form, and its null is a missing row") {
  const Runner scan = compile(kLagged, {.nulls = Nulls::Skip});
  Random random(8);
  for (const Shape& shape : shapes(4'000, 60, random)) {
    if (shape.name == "moved ranges") continue;
    INFO(shape.name);
    const auto x = with_nulls(uniform<std::uint32_t>(shape.input_rows, 0, 1000), 9);
    const std::size_t n = random() % 20;
    const Direction direction = shape.name == "offsets" ? Direction::Reverse : Direction::Forward;
    Nullable<std::uint32_t> wanted(shape.output_rows);
    for (const Offsets& segment : shape.reads) {
      const Offsets rows = directed(segment, direction);
      std::uint32_t state = 0;
      for (std::size_t i = 0; i < rows.size(); ++i) {
        const auto own = x[rows[i]];
        const auto earlier = i >= n ? x[rows[i - n]] : own.value_or(0) + 1;
        if (own && earlier) wanted[rows[i]] = state = state * 3 + *earlier;
      }
    }
    const NullableInput input(x);
    const Request request{.inputs = {input},
                          .segments = shape.segments,
                          .parameters = {{"n", n}},
                          .direction = direction};
    require_same(run_nullable<std::uint32_t>(scan, request, wanted.size()), wanted);
  }
}

TEST_CASE("a lag works in place, and each segment may have its own") {
  const Runner scan = compile(kLagged, {});
  const Array x(std::vector<std::uint32_t>{1, 2, 3, 4, 5, 6}, device());
  const Array n(std::vector<int>{1, 2}, device());
  Request request{.inputs = {{"x", x}},
                  .outputs = {{"out", x}},
                  .segments = Segments::length(3),
                  .parameters = {{"n", Column(n)}}};
  scan(request);
  CHECK(x.to_vector<std::uint32_t>() == std::vector<std::uint32_t>{2, 7, 23, 5, 21, 67});
  request.parameters = {{"n", -1}};
  CHECK_THROWS_WITH(scan(request), contains("not negative"));
}

}  // namespace
}  // namespace scanjit::test
