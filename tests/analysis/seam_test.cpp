// Rounded plans are as accurate as promised and raise no alarm on ordinary data, and the seam
// check catches the maps that fail.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <limits>
#include <string>
#include <vector>

#include "tests/analysis/support/reference.hpp"
#include "tests/support/catch.hpp"

namespace scanjit::test {
namespace {

using namespace analysis;
using namespace ir;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

using Wide = long double;
using Past = std::array<Wide, 4>;
using Data = std::function<double(std::size_t row, Random&)>;

// A recurrence whose newest value is an expression in the last ones, `s[0]` to `s[order - 1]`,
// the input `x` and the parameter `k`.
struct Recurrence {
  std::string expression;
  Wide (*wide)(const Past& s, Wide x, Wide k);
  int order;
  double k;
  Data data;
};

// The same text as an operator and in long double.
#define EXPRESSION(...) \
  #__VA_ARGS__,         \
      [](const Past& s, [[maybe_unused]] Wide x, [[maybe_unused]] Wide k) { return __VA_ARGS__; }

Plan plan_for(const std::string& type, const std::string& expression, int order, double k) {
  return plan_of(fmt::format(R"(
    using T = {0};
    struct S {{ T s[{1}]; }};
    T k = {2};
    S first(T x) {{ return {{{{x}}}}; }}
    S step(S old, T x) {{
      const auto& s = old.s;
      S next;
      for (int i = 1; i < {1}; ++i) next.s[i] = s[i - 1];
      next.s[0] = {3};
      return next;
    }})",
                             type, order, k, expression));
}

Rows rows_for(const Plan& plan, std::size_t count, const Data& data) {
  Random random(1);
  return make_rows(plan.op, count, [&](std::size_t row, std::size_t) { return data(row, random); });
}

double noise(std::size_t /*row*/, Random& random) { return uniform(random, -1, 1); }
double near_one(std::size_t /*row*/, Random& random) { return uniform(random, 0.99, 1.01); }
double impulse(std::size_t row, Random& /*random*/) { return row == 0 ? 1e18 : 0; }

// Deposits, then the same withdrawals, then nothing: the state is all rounding error.
double round_trip(std::size_t row, Random& /*random*/) {
  const double amount = 0.1 * static_cast<double>(row % 1000 + 1);
  return row < 1000 ? amount : row < 2000 ? -amount : 0;
}

// Tenths, whose sums often miss zero by a rounding error.
double tenths(std::size_t /*row*/, Random& random) {
  return std::round(uniform(random, -3.6, 3.4)) / 10;
}

// The largest error so far is within 8 times the loop's, plus 32 ulps of the largest value so far.
bool is_accurate(const Recurrence& recurrence, const Plan& plan, const Rows& rows,
                 const Rows& scanned) {
  const Rows loop = run_loop(plan.op, rows);
  const Wide ulp = plan.op.state.front().type == Type::F32 ? 0x1p-23 : 0x1p-52;
  const Wide k = default_parameters(plan.op).front().as<double>();
  Past past = {rows.front().front().as<double>()};
  Wide largest = std::abs(past[0]);
  Wide loop_error = 0;
  Wide scan_error = 0;
  for (std::size_t row = 1; row < rows.size(); ++row) {
    past = {recurrence.wide(past, rows[row].front().as<double>(), k), past[0], past[1], past[2]};
    largest = std::max(largest, std::abs(past[0]));
    loop_error = std::max(loop_error, std::abs(loop[row].front().as<double>() - past[0]));
    scan_error = std::max(scan_error, std::abs(scanned[row].front().as<double>() - past[0]));
    // The loop's error is too small a sample to judge by in the first rows.
    if (row >= 4096 && !(scan_error <= 8 * loop_error + 32 * ulp * largest)) return false;
  }
  return true;
}

TEST_CASE("ordinary data is scanned accurately and raises no alarm") {
  const std::string type = GENERATE("float", "double");
  const Recurrence recurrence = GENERATE(values<Recurrence>({
      {EXPRESSION(s[0] + x), 1, 0, noise},
      {EXPRESSION(s[0] + x), 1, 0, round_trip},
      {EXPRESSION(k * s[0] + x), 1, 1, round_trip},
      {EXPRESSION(k * s[0] + x * 1000000 - x * 1000000), 1, 0.5, near_one},
      {EXPRESSION(s[0] + x < 0 ? 0 : s[0] + x), 1, 0, tenths},
      {EXPRESSION(k * s[0] + x < 0 ? 0 : k * s[0] + x), 1, 1, tenths},
      {EXPRESSION(k * s[0] - (k * s[0] < x ? k * s[0] : x)), 1, 1, tenths},
      {EXPRESSION(x < -0.25 ? k * s[0] : s[0] + x), 1, 0.5, tenths},
      {EXPRESSION(s[0] * x), 1, 0, near_one},
      {EXPRESSION(s[0] * k), 1, 1.00001, near_one},
      {EXPRESSION(s[0] + k * (x - s[0])), 1, 0.25, noise},
      {EXPRESSION(s[0] + k * (x - s[0])), 1, 1e-5, near_one},
      {EXPRESSION(s[0] + k * (x - s[0])), 1, 0.25, impulse},
      {EXPRESSION((s[0] * (k - 1) + x) / k), 1, 30000, near_one},
      {EXPRESSION(x + 2 * k * s[0] - k * k * s[1]), 2, 1 - 0x1p-10, noise},
      {EXPRESSION(x + 2 * k * s[0] - k * k * s[1]), 2, 1 - 0x1p-10, near_one},
      {EXPRESSION(x + k * s[0] - s[1] / 2), 2, 1.25, impulse},
      {EXPRESSION(x + k * s[0] - s[1]), 2, 1.999, noise},
  }));
  CAPTURE(type, recurrence.expression, recurrence.k);
  const Plan plan = plan_for(type, recurrence.expression, recurrence.order, recurrence.k);
  const Rows rows = rows_for(plan, 20000, recurrence.data);
  for (const std::size_t chunk_rows : {16, kMaxChunkRows}) {
    CAPTURE(chunk_rows);
    const Scanned scanned = run_scan(plan, rows, chunk_rows);
    CHECK(scanned.alarms == 0);
    CHECK(is_accurate(recurrence, plan, rows, scanned.states));
  }
}

TEST_CASE("four poles close to one keep their digits in double") {
  const Recurrence recurrence = {
      EXPRESSION(x + 4 * k * s[0] - 6 * k * k * s[1] + 4 * k * k * k * s[2] - k * k * k * k * s[3]),
      4, 1 - 0x1p-7, noise};
  const Plan plan = plan_for("double", recurrence.expression, recurrence.order, recurrence.k);
  const Rows rows = rows_for(plan, 20000, noise);
  const Scanned scanned = run_scan(plan, rows, kMaxChunkRows);
  CHECK(scanned.alarms == 0);
  CHECK(is_accurate(recurrence, plan, rows, scanned.states));
}

TEST_CASE("an offset that cancels a large state keeps the small rows after it") {
  const std::string expression = GENERATE("s[0] + x", "k * s[0] + x", "(s[0] + x) / k");
  const Plan plan = plan_for("double", expression, 1, 1);
  const Rows rows = rows_for(plan, 1024, [](std::size_t row, Random&) {
    return row == 0 ? 1e16 : row < 257 ? 0 : row == 257 ? -1e16 : 1;
  });
  CHECK(run_scan(plan, rows, kMaxChunkRows).states == run_loop(plan.op, rows));
}

TEST_CASE("a zero keeps its sign across seams") {
  const std::string type = GENERATE("float", "double");
  const auto [expression, second, rest] = GENERATE(table<std::string, double, double>({
      {"s[0] * x", 0.001, 0.001},
      {"s[0] * x", 0, -1},
      {"x == -1 ? x : s[0] * x", 0, 1},
      {"x == 0 ? x : x > 5 ? s[0] + x : s[0]", -0.0, 1},
  }));
  CAPTURE(type, expression);
  const Plan plan = plan_for(type, expression, 1, 0);
  Rows rows = rows_for(plan, 600, [number = rest](std::size_t, Random&) { return number; });
  rows[0][0] = Value::of(-1).to(rows[0][0].type);
  rows[1][0] = Value::of(second).to(rows[1][0].type);
  const Scanned scanned = run_scan(plan, rows, 64);
  CHECK(scanned.alarms == 0);
  CHECK(scanned.states.back() == run_loop(plan.op, rows).back());
}

// Whether each state is NaN, infinite or finite where the loop's is.
bool same_classes(const Rows& scanned, const Rows& loop) {
  return std::ranges::equal(scanned, loop, [](const Values& a, const Values& b) {
    return same(a, b) ||
           (std::isfinite(a.front().as<double>()) && std::isfinite(b.front().as<double>()));
  });
}

// `value` at one row, and `otherwise` at the rest.
Data once(std::size_t at, double value, double otherwise) {
  return [=](std::size_t row, Random&) { return row == at ? value : otherwise; };
}

// Ends one chunk of 64 rows with `up` and starts the next with `down`.
Data spike(double up, double down, double otherwise) {
  return [=](std::size_t row, Random&) {
    return row == 63 || row == 64 ? up : row == 65 || row == 66 ? down : otherwise;
  };
}

TEST_CASE("NaN and infinity stay where the loop has them, with no repair") {
  const std::string type = GENERATE("float", "double");
  const auto [expression, k, data] = GENERATE(table<std::string, double, Data>({
      {"s[0] + x", 0, once(100, kNan, 1)},
      {"s[0] + x", 0, once(100, -kInfinity, 1)},
      {"k * s[0] + x", 0, once(100, kNan, 1)},
      {"0 * s[0] + x", 0, once(100, kNan, 1)},
      {"x == 1 ? x : k * s[0] + x", 0.5, once(64, kNan, 1)},
      {"(x == 1 ? 0 : s[0]) + x", 0, once(64, kInfinity, 1)},
      {"s[0] + k * (x - s[0])", 0.5, once(100, kInfinity, 1)},
      {"(1 - k) * s[0] + k * x", 0.5, once(100, kInfinity, 1)},
      {"k * s[0] + x", 2, once(0, 0, 0)},
  }));
  CAPTURE(type, expression, k);
  const Plan plan = plan_for(type, expression, 1, k);
  const Rows rows = rows_for(plan, 5000, data);
  const Scanned scanned = run_scan(plan, rows, 64);
  CHECK(scanned.alarms == 0);
  CHECK(same_classes(scanned.states, run_loop(plan.op, rows)));
}

TEST_CASE("a map that fails raises an alarm") {
  const auto [type, expression, k, data] = GENERATE(table<std::string, std::string, double, Data>({
      // The loop overflows, and the map does not.
      {"float", "s[0] + x", 0, spike(3e38, -3e38, 0)},
      {"float", "s[0] * x", 0, spike(1e30, 1e-30, 1)},
      // The multiplier overflows or underflows, and the loop does not.
      {"double", "s[0] * x", 0,
       [](std::size_t row, Random&) { return row == 0  ? 1e-300
                                             : row < 3 ? 1e200
                                                       : 1; }},
      {"double", "s[0] * x", 0,
       [](std::size_t row, Random&) { return row == 0  ? 1e300
                                             : row < 3 ? 1e-200
                                                       : 1; }},
      // The same from a large state, which must not widen the tolerance for the rest of its chunk.
      {"double", "x * s[0] + k", 0,
       [](std::size_t row, Random&) { return row == 0  ? 1e300
                                             : row < 3 ? 1e-200
                                                       : 1; }},
      // The multiplier is a true zero, and the loop turns an infinity into NaN.
      {"float", "k * s[0] + x", 0, once(64, kInfinity, 1)},
      {"double", "s[0] + k * (x - s[0])", 0.5, once(64, kInfinity, 1)},
      // The loop rests exactly on an unstable fixed point, where the map loses every digit.
      {"double", "k * s[0] - (k - 1) * x", 3, once(0, 1, 1)},
  }));
  CAPTURE(type, expression, k);
  const Plan plan = plan_for(type, expression, 1, k);
  CHECK(run_scan(plan, rows_for(plan, 200, data), 64).alarms > 0);
}

TEST_CASE("plain sums and products track no magnitude") {
  const auto tracked = [](const std::string& expression) {
    return plan_for("float", expression, 1, 0.5).seam.magnitudes.size();
  };
  CHECK(tracked("s[0] + x") == 0);
  CHECK(tracked("s[0] * x") == 0);
  CHECK(tracked("s[0] + k * (x - s[0])") == 1);
}

}  // namespace
}  // namespace scanjit::test
