// Maps that fail cost only the rows near them, and the result is the loop's wherever they fail.
#include <limits>
#include <numeric>

#include "tests/engine/scans/surface.hpp"

namespace scanjit::test {
namespace {

// Whole numbers, so that every sum is exact. A NaN resets the loop, and poisons a map.
SCANJIT_OPERATOR(Floored, double step(double s, double x) { return std::max(0.0, s + x); });
// Its second level reads the first, and its counter never forgets.
SCANJIT_OPERATOR(
    Levels,
    struct S {
      double floored, total, best;
      int rows;
    };
    S step(S s, double x) {
      const double floored = std::max(0.0, s.floored + x);
      return {floored, s.total + floored, std::max(s.best, floored), s.rows + 1};
    } double emit(S s) { return s.total + s.best + s.rows; });
// Reads the row before.
SCANJIT_OPERATOR(
    Delayed, struct S { double floored, last; }; S step(S s, double x) {
      return {std::max(0.0, s.floored + s.last), x};
    } double emit(S s) { return s.floored; });
// Its maps fail on negative sums, and it never forgets.
SCANJIT_OPERATOR(Turn, int step(int s, int x) { return (s + x) % 360; });
// Where its maps fail depends on the state.
SCANJIT_OPERATOR(Wrapping, int step(int s, int x) { return std::max(int(unsigned(s) + x), 0); });
SCANJIT_OPERATOR(
    Envelope, float step(float e, float x) { return e + (x > e ? 0.5f : 0.05f) * (x - e); });

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

// They drift upwards, so that only a NaN makes the floored sum forget.
std::vector<double> with_nans(std::size_t rows, std::size_t nans) {
  const std::vector<int> whole = uniform(rows, -3, 4);
  std::vector<double> input(whole.begin(), whole.end());
  Random random(nans);
  for (std::size_t i = 0; i < nans; ++i) input[random() % rows] = kNan;
  return input;
}

Offsets one_segment(std::size_t rows) { return {0, static_cast<std::int64_t>(rows)}; }

template <class Op, class X>
void require_repairs(const Runner& scan, const std::vector<X>& input) {
  std::vector<Layout> all = layouts(input.size());
  all.push_back({"middling", offsets_from(input.size(), [&] { return input.size() / 23; })});
  for (const auto& [name, offsets] : all) {
    INFO(name);
    require_loop<Op>(scan, input, offsets);
  }
}

TEMPLATE_TEST_CASE("a repair gives the loop's result, however dense the failures", "", Floored,
                   Levels, Delayed) {
  const Runner scan = compile(TestType::kSource);
  const std::size_t rows = many_rows() / 3;
  for (const std::size_t nans : {std::size_t{3}, rows / 500, rows / 10}) {
    INFO(nans << " NaNs");
    require_repairs<TestType>(scan, with_nans(rows, nans));
  }
}

TEST_CASE("maps that fail everywhere, or wherever the state is large, are repaired") {
  const std::size_t rows = many_rows() / 2;
  require_repairs<Turn>(compile(Turn::kSource), uniform(rows, -400, 400));
  const Runner wrapping = compile(Wrapping::kSource);
  for (const double wraps : {3, 40}) {
    const auto largest = static_cast<int>(0x1p32 * wraps / static_cast<double>(rows));
    require_repairs<Wrapping>(wrapping, uniform(rows, 0, largest));
  }
}

TEST_CASE("only the rows near a failure run as the loop") {
  const Runner scan = compile(Floored::kSource);
  const std::size_t rows = many_rows();
  CHECK(require_loop<Floored>(scan, with_nans(rows, 0), one_segment(rows)).serial_rows == 0);
  std::vector<double> input = with_nans(rows, 0);
  input[rows / 50] = input[rows / 2] = kNan;
  const Stats stats = require_loop<Floored>(scan, input, one_segment(rows));
  CHECK(stats.repaired == 1);
  CHECK(stats.serial_rows > 0);
  CHECK(stats.serial_rows < rows / 8);
}

TEST_CASE("a repair in place, or with keep, leaves the other segments alone") {
  const std::size_t rows = many_rows();
  std::vector<double> input = with_nans(rows, 0);
  input[rows / 16 * 5] = kNan;
  const Offsets offsets = offsets_from(rows, [&] { return rows / 4; });
  const Array bounds(offsets, device());
  std::vector<double> wanted = plain_loop<Floored>(input, offsets);

  const bool keeps = GENERATE(false, true);
  const Array x(input, device());
  const Array out = keeps ? Array(Type::Float64, rows, device()) : x;
  const Outcome outcome = compile(std::string(Floored::kSource) +
                                  (keeps ? "bool keep(double s) { return int(s) % 3 == 0; }" : ""))(
      {.inputs = {{"x", x}}, .outputs = {{"out", out}}, .segments = Segments::offsets(bounds)});
  CHECK(outcome.repaired == 1);
  CHECK(outcome.serial_rows < rows / 8);
  std::vector<double> got = out.to_vector<double>();
  if (keeps) {
    std::erase_if(wanted, [](double sum) { return static_cast<int>(sum) % 3 != 0; });
    got.resize(outcome.rows);
  }
  require_same(got, wanted);
}

TEST_CASE("every form of segments is repaired from dense failures, in both directions") {
  Random random(3);
  const Runner scan = compile(Floored::kSource);
  const Direction direction = GENERATE(Direction::Forward, Direction::Reverse);
  for (Shape& shape : shapes(many_rows() / 5, many_rows() / 20, random)) {
    INFO(shape.name);
    const std::vector<double> input = with_nans(shape.input_rows, shape.input_rows / 300);
    std::vector<double> wanted(shape.output_rows, -1);
    const Array out(wanted, device());
    for (std::size_t segment = 0; segment < shape.reads.size(); ++segment) {
      if (direction == Direction::Reverse) {
        std::ranges::reverse(shape.reads[segment]);
        std::ranges::reverse(shape.writes[segment]);
      }
      double sum = 0;
      for (std::size_t i = 0; const std::int64_t row : shape.reads[segment])
        wanted[shape.writes[segment][i++]] = sum = Floored().step(sum, input[row]);
    }
    const Array x(input, device());
    scan({.inputs = {{"x", x}},
          .outputs = {{"out", out}},
          .segments = shape.segments,
          .direction = direction});
    require_same(out.to_vector<double>(), wanted);
  }
}

TEST_CASE("a guess is mended across flat rows without running them one after another") {
  const Runner scan = compile(Envelope::kSource, {.strategy = Strategy::Speculative});
  const std::size_t rows = many_rows();
  std::vector<float> input = uniform(rows, 0.0F, 4.0F);
  std::fill_n(input.begin() + static_cast<std::ptrdiff_t>(rows / 8), rows / 2, 0.3F);
  const Stats stats = require_loop<Envelope>(scan, input, one_segment(rows));
  CHECK(stats.repaired == 0);
  if (has_gpu_kernels()) CHECK(stats.serial_rows < rows / 8);
}

}  // namespace
}  // namespace scanjit::test
