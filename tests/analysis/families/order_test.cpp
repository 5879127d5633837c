// The families that rest on order, as people write them: each step gets its monoid, which raises no
// alarm on ordinary data and is never wrong without one.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <string_view>

#include "tests/analysis/support/reference.hpp"
#include "tests/support/catch.hpp"

namespace scanjit::test {
namespace {

using namespace analysis;
using namespace ir;

struct Case {
  std::string_view method;  // Part of some stage's family and algebra.
  std::string_view state;   // The members of S, or the type of a scalar.
  std::string_view body;
};

// `i` and `j` are from -20 to 20, `n` from 0 to 40, `x` and `y` from -4 to 4, and `w` from 0 to 1.
std::string source_of(std::string_view state, std::string_view body) {
  return fmt::format(
      "int cap = 50; float rate = 0.9f; double low = -3, high = 5, tau = 8; {};\n"
      "void step(S& s, int i, int j, unsigned n, float x, double y, double w, bool p, bool q) "
      "{{ using namespace std; {} }}",
      state.ends_with(';') ? fmt::format("struct S {{ {} }}", state)
                           : fmt::format("using S = {}", state),
      body);
}

constexpr auto kCases = std::to_array<Case>({
    // Queues, stock and scores.
    {"max-plus", "int", "s = max(s + i, 0);"},
    {"max-plus", "int64_t", "s += i; if (s < 0) s = 0;"},
    {"max-plus", "unsigned", "s = s >= n ? s - n : 0; s += 19;"},
    {"max-plus", "uint64_t", "s = max<uint64_t>(s, n * 0x0400000000000001u) + n;"},
    {"max-plus", "double", "double late = s + w - y; s = late > 0 ? late : 0;"},
    {"max-plus", "float", "if (q) s = 0; if (s + x <= 0.1) s = 0.1f; else s += x;"},
    {"max-plus", "int", "if (s > 0) s += i; else s = i;"},
    {"max-plus", "int", "s = max({s + i, s - j, -7});"},
    {"max-plus", "unsigned", "s += 19; unsigned sold = min(s, n); s -= sold;"},
    {"max-plus", "float", "s += max(0.0f, x - s);"},
    {"min-plus", "double", "s = fmin(s + w, y);"},
    {"max-plus", "int hold = -99, cash;",
     "s = {max(s.hold, s.cash - i), max(s.cash, s.hold + i - 2)};"},
    {"max-plus", "int64_t with, without;",
     "s = {s.without + i, s.with > s.without ? s.with : s.without};"},
    {"min-plus", "float a, b;",
     "if (q) s = {}; s = {min(s.a, s.b + rate) + x, min(s.b, s.a + rate) - x};"},
    {"max-plus", "double v[3] = {0, -INFINITY, -INFINITY};",
     "S old = s; for (int to = 0; to < 3; ++to) { double best = -INFINITY;"
     "  for (int from = 0; from < 3; ++from) {"
     "    double score = old.v[from] - abs(to - from) * w; if (score > best) best = score; }"
     "  s.v[to] = best + (to == i % 3 ? y : -1); }"},
    {"max-times", "double a = 1, b = 1;",
     "s = {max(s.a * 0.9, s.b * w) * 1.1, max(s.a / tau, s.b * rate)};"},
    {"max-times", "int64_t up = 1, down;",
     "int f = i % 3; if (f < 0) swap(s.up, s.down);"
     "s = {max<int64_t>(s.up * abs(f), 1), s.down * abs(f)};"},
    {"max-min", "int a = 9, b;", "s = {max(min(s.b, i), j), max(min(s.a, j), min(s.b, 5))};"},

    // Tanks, batteries, controllers and counters.
    {"clamp", "float", "s = clamp(s - 0.01f * s + x, 0.0f, 9.0f);"},
    {"clamp", "double",
     "s += (y - s) / tau + y; if (s > high) s = high; else if (s < low) s = low;"},
    {"clamp", "float", "double t = s * rate + y; s = t < low ? low : t > high ? high : t;"},
    {"clamp", "double", "s = fmin(fmax(y * s / 4 + x, low), high);"},
    {"clamp", "float", "s = max(abs(x), -rate * s + 1);"},
    {"clamp", "float", "s *= rate; if (fabs(x) > s) s = fabs(x);"},
    {"clamp", "float", "if (q) s = x; s = min(s + x, 6.0f); s -= s * float(w); s = max(s, -1.0f);"},
    {"clamp", "double", "if (y - s > w) s = y - w; else if (y - s < -w) s = y + w;"},
    {"clamp", "double", "s = clamp(s, y - w, y + w);"},
    {"clamp", "double", "if (y > 0) s = min(high, s + rate * y); else s = max(0.0, s + y / rate);"},
    {"clamp", "int16_t",
     "int t = s + i * 999; if (t > 32767) t = 32767; if (t < -32768) t = -32768; s = t;"},
    {"clamp", "uint8_t", "if (p) s = s > 255 - n ? 255 : s + n; else s = s < 7 ? 0 : s - 7;"},
    {"clamp", "int64_t", "s = i > 0 ? (s > cap - i ? cap : s + i) : max<int64_t>(s + i, -cap);"},
    {"clamp", "int", "if (p) { if (s < cap) s++; } else if (q) { if (s) --s; }"},
    {"clamp", "int", "if (i > 0 && s < 1000) ++s; else if (i <= 0 && s > 0) --s;"},
    {"clamp", "unsigned", "int failed = i > -15; s = failed ? min(2 * s + 1, 60000u) : 1;"},
    {"clamp", "int", "s = clamp(i - (s << 1), -cap, cap);"},
    {"max-plus", "int", "if (q) s = cap; else if (s > 0) s--;"},
    {"clamp", "double", "double flow = y > 0 ? min(y, high - s) : -min(-y, s); s += flow;"},
    {"clamp", "float", "s *= rate; s += clamp(x, -s, 7 - s);"},
    {"clamp", "int16_t", "s += min(i, cap - s); s -= min<int>(s, 2);"},
    {"clamp", "int", "int t = s + i; s = t >= -cap && t <= cap ? t : t < -cap ? -cap : cap;"},
    {"clamp", "float", "s += x; if (s < 0 || s > 9) s = s < 0 ? 0 : 9;"},
    {"clamp", "int", "s += i; if (abs(s) > 30) s = s > 0 ? 30 : -30;"},
    {"clamp", "double", "s += 0.5 * y; if (fabs(s) > high) s = copysign(high, s);"},
    {"clamp", "int", "s += p ? (s < 1000) : -(s > 0);"},
    {"max-plus", "int", "s += i; s *= s > 0;"},
    {"min-plus", "unsigned", "unsigned t = s + (n << 20); s = t < s ? UINT32_MAX : t;"},

    {"divisors", "unsigned", "s = gcd(s, n * 720u);"},
    {"divisors", "int64_t", "if (q) s = 0; if (p) s = gcd(s, i * 12);"},

    {"log-add-exp", "double", "s = max(s, y) + log1p(exp(-abs(s - y)));"},
    {"log-add-exp", "float", "s = logf(expf(s) + expf(x));"},
    {"log-add-exp", "double",
     "s -= w; s = s > y ? s + log(1 + exp(y - s)) : y + log(1 + exp(s - y));"},
    {"log-add-exp", "double",
     "if (q) s = y; double m = fmax(s, y); s = m + log(rate * exp(s - m) + exp(y - m));"},
    {"log-add-exp", "double v = -INFINITY;",
     "if (s.v == -INFINITY) s.v = y; else s.v = max(s.v, y) + log1p(exp(min(s.v, y) - max(s.v, "
     "y)));"},
    {"log-add-exp", "double a, b;",
     "auto add = [](double u, double v) { return max(u, v) + log1p(exp(-fabs(u - v))); };"
     "s = {add(add(s.a - 0.1, s.b - 2), y) - w, add(s.a - 2, s.b - 0.3) + y};"},

    // Records and league tables.
    {"best record", "float", "if (fabs(x) > fabs(s)) s = x;"},
    {"extremum", "int score, id;", "if (i > s.score || (i == s.score && j < s.id)) s = {i, j};"},
    {"best record", "int score, id;",
     "if (i / 2 > s.score / 2 || (i / 2 == s.score / 2 && j < s.id)) s = {i, j};"},
    {"best record", "int a = 99, b = 99;",
     "if (q) s = {j, i}; if (p && i * i + j * j <= s.a * s.a + s.b * s.b) s = {i, j};"},
    {"best record", "double price; int size = -1;",
     "if (s.size < 0 || y < s.price) s = {y, int(n)};"},
    {"2 largest", "int a, b;",
     "if (i > s.b) { if (i > s.a) { s.b = s.a; s.a = i; } else s.b = i; }"},
    {"4 smallest", "float v[4];",
     "if (p && x < s.v[0]) { s.v[0] = x;"
     "  for (int k = 1; k < 4; ++k) if (s.v[k - 1] < s.v[k]) swap(s.v[k - 1], s.v[k]); }"},
    {"3 largest", "float v[3];",
     "int at = 3; for (int k = 2; k >= 0; --k) if (x > s.v[k]) at = k;"
     "for (int k = 2; k > 0; --k) if (k > at) s.v[k] = s.v[k - 1];"
     "if (at < 3) s.v[at] = x;"},
    {"maximum", "int a, b, c;",
     "if (i > s.a) s = {i, s.a, s.b}; else if (i > s.b) s = {s.a, i, s.b}; else if (i > s.c) s.c = "
     "i;"},
    {"maximum", "int a, b;", "if (i > s.a) s = {i, s.a}; else if (i > s.b && i != s.a) s.b = i;"},
});

Rows ordinary_rows(const Operator& op, std::size_t count, Random& random) {
  constexpr std::array<std::array<double, 2>, 8> kSpans = {
      {{-20, 21}, {-20, 21}, {0, 41}, {-4, 4}, {-4, 4}, {0, 1}, {0, 2}, {0, 1.02}}};
  return make_rows(op, count, [&](std::size_t, std::size_t column) {
    const double number = uniform(random, kSpans[column][0], kSpans[column][1]);
    return is_float(op.columns[column].type) ? number : std::floor(number);
  });
}

// The first row that is not the loop's, to within rounding of the largest value so far.
std::string first_difference(const Rows& scanned, const Rows& loop) {
  double largest = 1;
  const auto close = [&](Value x, Value y) {
    if (std::isfinite(y.as<double>())) largest = std::max(largest, std::abs(y.as<double>()));
    const double error = std::abs(x.as<double>() - y.as<double>()) / largest;
    return same({x}, {y}) || (is_float(x.type) && error <= (x.type == Type::F32 ? 1e-5 : 1e-13));
  };
  for (std::size_t row = 0; row < loop.size(); ++row) {
    if (std::ranges::equal(scanned[row], loop[row], close)) continue;
    return fmt::format("row {} is {}and not {}", row, show(scanned[row]), show(loop[row]));
  }
  return "";
}

// Short runs, so that many of them get through without an alarm.
void check_never_silently_wrong(const Plan& plan, Random& random, int trials) {
  for (int trial = 0; trial < trials; ++trial) {
    Rows rows = ordinary_rows(plan.op, 10, random);
    const Rows awkward = awkward_rows(plan.op, 2, random);
    for (const Values& row : awkward) rows[random() % rows.size()] = row;
    const Scanned scanned = run_scan(plan, rows, 2, 4);
    if (scanned.alarms == 0)
      // NOLINTNEXTLINE(readability-container-size-empty): a failure prints the text.
      REQUIRE(first_difference(scanned.states, run_loop(plan.op, rows)) == "");
  }
}

TEST_CASE("an untidy step gets its monoid, and the loop's results") {
  const Case each = GENERATE(from_range(kCases));
  CAPTURE(each.state, each.body);
  const Plan plan = plan_of(source_of(each.state, each.body));
  if (plan.obstacle() != nullptr) {
    FAIL_CHECK(plan.obstacle()->reason);
    return;
  }
  std::string methods;
  for (const Stage& stage : plan.stages) {
    const auto& monoid = std::get<Monoid>(stage.method);
    methods += monoid.family + " " + monoid.algebra + "; ";
  }
  CHECK_THAT(methods, contains(std::string(each.method)));

  // Chunks of one row only compose, and tiles of one chunk only extend.
  Random random(1);
  const Rows rows = ordinary_rows(plan.op, 400, random);
  const Rows loop = run_loop(plan.op, rows);
  for (const auto& [chunk_rows, tile_chunks] : {std::pair(1, 8), {5, 1}, {3, 64}}) {
    CAPTURE(chunk_rows);
    const Scanned scanned = run_scan(plan, rows, chunk_rows, tile_chunks);
    CHECK(scanned.alarms == 0);
    // NOLINTNEXTLINE(readability-container-size-empty): a failure prints the text.
    CHECK(first_difference(scanned.states, loop) == "");
  }
  check_never_silently_wrong(plan, random, 60);
}

TEST_CASE("a step that only looks like one of these gets no monoid") {
  const auto [state, body] = GENERATE(table<std::string, std::string>({
      {"float", "s = x > s ? x : s * rate;"},
      {"float", "s += x; if (s > 4) s = 3.999f;"},
      {"float", "s = clamp(x, s - 1, s + 1);"},
      {"float", "s = fabs(s + x);"},
      {"double", "s += (y > s ? 0.5 : 0.1) * (y - s);"},
      {"double", "s = max(s + y, 0.0) + s;"},
      {"double", "if (s + y <= high) s += y;"},
      {"int", "if (s < i) ++s;"},
      {"int", "s = max(s * rate, x);"},
      {"int", "s = max(s / 2, i);"},
      {"double a, b;", "s = {max(s.b + y, 0.0), min(s.a + y, 1.0)};"},
      {"double", "s = max(s, y) + log1p(exp(-2 * abs(s - y)));"},
      {"double", "s = abs(s - y) > 3 ? max(s, y) : log(exp(s) + exp(y));"},
      {"double", "s = log(exp(s) + exp(-s) + w);"},
      {"int a, b;", "if (i > s.a && j > s.b) s = {i, j};"},
      {"double", "if (fabs(y - w) < fabs(s - w)) s = y;"},
      {"double", "if (y > s + 1) s = y;"},
  }));
  CAPTURE(state, body);
  CHECK(plan_of(source_of(state, body)).obstacle() != nullptr);
}

TEST_CASE("bounds that cross, and integers that wrap, raise an alarm") {
  const auto [state, body] = GENERATE(table<std::string, std::string>({
      {"float", "s += x; s = s < 1.0001f ? 1.0001f : s > 1 ? 1 : s;"},
      {"int", "s = max(s + int(n << 25), 0);"},
  }));
  CAPTURE(state, body);
  const Plan plan = plan_of(source_of(state, body));
  Random random(1);
  CHECK(run_scan(plan, ordinary_rows(plan.op, 100, random), 4).alarms > 0);
}

std::string random_step(Random& random, int depth) {
  constexpr std::array kShapes = {"S({0} + i)",
                                  "S(x - {0})",
                                  "S({0} * S(w))",
                                  "S({0} * j / 16)",
                                  "max({0}, S(x))",
                                  "min(S(i), {0})",
                                  "max({0}, {1})",
                                  "(p ? {0} : {1})",
                                  "(q ? S(y) : {0})",
                                  "S(p && {0} < 3 ? 3 : {0})",
                                  "S({0} > j ? {0} - j : 0)",
                                  "S({0} < i || {0} > j ? ({0} < i ? i : j) : {0})",
                                  "S({0} + min(S(x), S(j - {0})))",
                                  "S({0} < i ? i : {0} > j ? j : {0})"};
  if (depth == 0) return "s";
  const std::string a = random_step(random, depth - 1);
  const std::string b = random_step(random, static_cast<int>(random() % depth));
  return fmt::format(fmt::runtime(kShapes[random() % kShapes.size()]), a, b);
}

TEST_CASE("a monoid for a random mix of arithmetic and bounds is never silently wrong") {
  constexpr std::array kTypes = {"int16_t", "int64_t", "float", "double"};
  Random random(3);
  int found = 0;
  for (int i = 0; i < 150; ++i) {
    const std::string body = "s = " + random_step(random, 2 + i % 3) + ";";
    CAPTURE(kTypes[i % kTypes.size()], body);
    const Plan plan = plan_of(source_of(kTypes[i % kTypes.size()], body));
    if (plan.obstacle() != nullptr) continue;
    check_never_silently_wrong(plan, random, 20);
    ++found;
  }
  CHECK(found > 50);
}

}  // namespace
}  // namespace scanjit::test
