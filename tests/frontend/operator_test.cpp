// What `lower` makes of an operator's signatures, and the shape of the IR that analysis receives.
#include <fmt/format.h>

#include <algorithm>
#include <future>
#include <limits>
#include <string>
#include <vector>

#include "analysis/frontend/frontend.hpp"
#include "analysis/ir/build.hpp"
#include "analysis/ir/interpreter.hpp"
#include "analysis/ir/traverse.hpp"
#include "tests/support/catch.hpp"

namespace scanjit::analysis {
namespace {

using ir::Role;
using ir::Type;
using ir::Value;

template <class Fields>
std::string listed(const Fields& fields) {
  std::vector<std::string> parts;
  for (const auto& each : fields)
    parts.push_back(fmt::format("{} {}", spelling(each.type), each.name));
  return fmt::to_string(fmt::join(parts, ", "));
}

template <class T, class... Columns>
T step_once(const std::string& source, T state, Columns... columns) {
  const Operator op = lower(source);
  const ir::Values states{Value::of(state)};
  const ir::Values inputs{Value::of(columns)...};
  return ir::Interpreter(op.step)({{Role::State, states}, {Role::Column, inputs}})[0].get<T>();
}

ir::Expr variable(const Operator& op, Role role, int index) {
  const auto& fields = role == Role::State ? op.state : op.columns;
  return op.graph->variable(role, index, fields[index].type);
}

std::string text_at(const Operator& op, ir::Expr node) {
  return op.source->text.substr(node->span.offset, node->span.length);
}

TEST_CASE("nested scalars are named by their path") {
  const Operator op = lower(R"(
    enum class Mode : uint8_t { kOff };
    struct Band { float low, high; };
    struct S { Band band; std::array<int, 2> tap; std::complex<double> z; Mode mode; };
    S step(S s, Band quote, bool, long time) { return s; }
    std::complex<double> emit(const S& s, long time, float weight) { return s.z; })");
  CHECK(listed(op.state) ==
        "float band_low, float band_high, int32_t tap_0, int32_t tap_1, double z_real, "
        "double z_imag, uint8_t mode");
  CHECK(listed(op.columns) == "float quote_low, float quote_high, int64_t time, float weight");
  CHECK(listed(op.outputs) == "double out_real, double out_imag");
  CHECK(listed(lower("float step(float s) { return s; }").outputs) == "float out");
  CHECK(listed(lower("void step(pair<bool, float>& s) {}").state) == "bool first, float second");
  CHECK(listed(lower("void step(float (&s)[2]) {}").state) == "float out_0, float out_1");
}

TEST_CASE("globals without a constant value are parameters") {
  const Operator op = lower(R"(
    extern const float gain;
    double unread = 0.5;
    const float fixed = 2;
    float keep = 0.9f;
    namespace filter { struct { float low = 1; float high = 2; } band; }
    float init() { return gain; }
    float step(float s) { return s * gain * fixed + filter::band.high; })");
  CHECK(listed(op.parameters) ==
        "float gain, double unread, float keep, float filter_band_low, float filter_band_high");
  CHECK_FALSE(op.parameters[0].default_value);
  CHECK(op.parameters[4].default_value == Value::of(2.0F));
  CHECK(op.init[0]->is(Role::Parameter));
}

TEST_CASE("functions share columns by name") {
  const Operator op = lower(R"(
    namespace { int first(int b) { return b; } }
    double step(double s, int a, int b) { return s + a; }
    int emit(double s, int c, int a) { return a; })");
  CHECK(listed(op.columns) == "int32_t a, int32_t b, int32_t c");
  CHECK(op.first == ir::Tuple{cast(Type::F64, variable(op, Role::Column, 1))});
  CHECK(op.emit == ir::Tuple{variable(op, Role::Column, 0)});
}

TEST_CASE("the start option replaces init and first") {
  const char* source = R"(
    float init() { return 7; }
    float first(float other) { return other; }
    float step(float s, float x) { return s * x; })";
  const Operator valued = lower(source, {.start = Value::of(0.1)});
  CHECK(valued.init[0]->value == Value::of(0.1F));
  CHECK(valued.start == "from 0.1");
  CHECK_FALSE(valued.first);
  const Operator seeded = lower(source, {.start = StartFromFirstRow{}});
  CHECK(listed(seeded.columns) == "float x");
  CHECK(seeded.first == ir::Tuple{variable(seeded, Role::Column, 0)});

  const char* bytes = "uint8_t step(uint8_t s, int a, int b) { return s; }";
  CHECK(lower(bytes, {.start = Value::of(255.0)}).init[0]->value.bits == 255);
  for (const Value value : {Value::of(256), Value::of(-1), Value::of(0.5), Value::of(NAN)}) {
    CHECK_THROWS_AS(lower(bytes, {.start = value}), Refusal);
  }
  CHECK_THROWS_AS(lower(source, {.start = Value::of(1e300)}), Refusal);
  CHECK_THROWS_AS(lower(bytes, {.start = StartFromFirstRow{}}), Refusal);
}

TEST_CASE("an operator that says how to start is not warned about zero") {
  const std::string maximum = "int step(int a, int b) { return max(a, b); }";
  CHECK(lower(maximum).warnings.at(0).code == "start-not-neutral");
  CHECK(lower(maximum).start == "from zero");
  CHECK(lower(maximum, {.start = Value::of(0)}).warnings.empty());
  CHECK(lower(maximum + "int init() { return 0; }").warnings.empty());
  CHECK(lower("float step(float a, float b) { return a + b; }").warnings.empty());
}

TEST_CASE("branches become selects on the conditions as written") {
  for (const char* body :
       {"if (a) return 1; if (b) return 2; return s;", "if (a) s = 1; else if (b) s = 2; return s;",
        "if (!a) { if (b) return 2; return s; } return 1;", "return a ? 1 : b ? 2 : s;"}) {
    const Operator op = lower(fmt::format("int step(int s, bool a, bool b) {{ {} }}", body));
    const ir::Expr s = variable(op, Role::State, 0);
    CHECK(op.step[0] == select(variable(op, Role::Column, 0), constant_like(s, 1),
                               select(variable(op, Role::Column, 1), constant_like(s, 2), s)));
  }
}

TEST_CASE("nodes point at the user's expression") {
  const Operator op = lower(R"(
    #define TWICE(v) ((v) * 2)
    float step(float s, float x) { return std::max(s, x * x) + TWICE(s); })");
  CHECK(text_at(op, op.step[0][0]) == "std::max(s, x * x)");
  CHECK(text_at(op, op.step[0][0][1]) == "x * x");
  CHECK(text_at(op, op.step[0][1]) == "TWICE(s)");
}

TEST_CASE("what C++ leaves undefined has one value") {
  const auto computes = [](const char* body, int x) {
    return step_once(fmt::format("int step(int s, int x) {{ {} }}", body), 5, x);
  };
  CHECK(computes("return s / x + s % x;", 0) == 0);
  CHECK(computes("return s << x;", 33) == 10);
  CHECK(computes("return x * 1e10;", 1) == std::numeric_limits<int>::max());
  CHECK(computes("int a[] = {1, 2, 3}; return a[x] * 10 + a[7];", -4) == 13);
  CHECK(computes("int a[3] = {}; a[x] = 1; a[-x] = 2; return a[0] * 10 + a[2];", 9) == 21);
  CHECK(computes("int unset; return unset;", 1) == 0);
}

TEST_CASE("a struct with an array can be assigned any number of times") {
  CHECK(step_once(R"(
    struct Row { int at[3]; };
    int step(int s, int x) {
      Row a{{1, 2, 3}}, b{}, c{};
      b = a; c = b; a = Row{}; b = a;
      return c.at[2] + b.at[2];
    })",
                  0, 1) == 3);
}

TEST_CASE("a constant table is one load at any rank, and each subscript is clamped") {
  const std::string tables = R"(
    const int kPlain[3][2] = {{1, 2}, {3, 3}, {5, 6}};
    struct Cell { char mark; int at[2]; };
    constexpr Cell kCells[3] = {{'a', {1, 2}}, {'b', {3, 3}}, {'c', {5, 6}}};
    const char kText[3][3] = {"\1\2", "\3\3", "\5\6"};
    const int kDeep[2][3][2] = {{}, {{1, 2}, {3, 3}, {5, 6}}};
    int local(int i, int j) { const int table[][2] = {{1, 2}, {3, 3}, {5, 6}}; return table[i][j]; })";
  const std::string read = GENERATE("kPlain[s][x]", "kCells[s].at[x]", "kText[s][x > 0]",
                                    "kDeep[s > -99][s][x]", "local(s, x)");
  CAPTURE(read);
  const Operator op = lower(tables + "int step(int s, int64_t x) { return " + read + "; }");
  CHECK(std::ranges::count(post_order(op.step), ir::Op::Index,
                           [](ir::Expr node) { return node->op; }) == 1);
  const ir::Interpreter step(op.step);
  const std::vector<int> expected = {1, 2, 3, 3, 5, 6};
  for (const int s : {-7, 0, 1, 2, 3, std::numeric_limits<int>::max()}) {
    for (const std::int64_t x : {-1, 0, 1, 2, std::numeric_limits<int>::min()}) {
      CHECK(
          step({{Role::State, ir::Values{Value::of(s)}}, {Role::Column, ir::Values{Value::of(x)}}})
              .front()
              .get<int>() == expected[2 * std::clamp(s, 0, 2) + (x > 0 ? 1 : 0)]);
    }
  }
}

TEST_CASE("built-in names need no header, and yield to the user's") {
  CHECK(step_once(R"(
    #include <cuda/std/cmath>
    #pragma once
    #pragma clang __debug crash
    using namespace std;
    constexpr float exp = 2;
    __host__ __device__ float min(float a, float b) { return a + b; }
    float step(float s, float x) {
      _Pragma("unroll") for (int i = 0; i < 2; ++i) s = min(s, ::exp);
      return cuda::maximum<>{}(s, x) + cuda::std::sqrt(x) + abs(-x);
    })",
                  1.0F, 0.25F) == 5.75F);
}

TEST_CASE("a name alone brings in the part of the prelude that it needs") {
  for (const char* two : {"gcd(s, 4)",
                          "lcm(s, 1)",
                          "midpoint(1.0, 3.0)",
                          "lerp(0, 4, 0.5)",
                          "numbers::e",
                          "numeric_limits<bool>::max() + 1",
                          "make_pair(1, s).second",
                          "get<0>(array{s})",
                          "polar(2.0).real()",
                          "cuda::minimum{}(s, 3)",
                          "bit_width(3U)",
                          "rotl(1U, 1)",
                          "rotr(4U, 1)",
                          "popcount(3U)",
                          "countr_one(3U)",
                          "countl_zero(~0U / 4)",
                          "has_single_bit(1U) + 1",
                          "__builtin_ctz(4)",
                          "lcm(-1, 2U)",
                          "minmax(s, 1).second",
                          "div(17, 5).rem",
                          "uint_fast32_t(2)",
                          "lroundf(1.5f)",
                          "isnormal(1.0f) + cmp_less(-1, 1U)",
                          "conditional_t<true, int, bool>(2)"}) {
    INFO(two);
    CHECK(step_once(fmt::format("int step(int s) {{ return {}; }}", two), 2) == 2);
  }
}

TEST_CASE("keep reads the state and columns of its own") {
  const Operator op =
      lower("int step(int s, int x) { return x; } bool keep(int s, int y) { return s < y; }");
  CHECK(listed(op.columns) == "int32_t x, int32_t y");
  CHECK(op.keep == lt(variable(op, Role::State, 0), variable(op, Role::Column, 1)));
}

TEST_CASE("a lambda is a step") {
  CHECK(step_once("[](float o, float i) { return o + i; }", 1.0F, 2.0F) == 3);
  CHECK(step_once("#include <cmath>\n[k = 3](int& o, int i) { o += k * i; }; // Done.", 1, 2) == 7);
  CHECK(step_once("auto step = [](int o) { return -o; };", 1) == -1);
  CHECK(step_once("[[nodiscard]] int step(int o) { return -o; }", 1) == -1);
}

TEST_CASE("an expression's names are its state, parameters and columns") {
  const Operator op =
      lower("acc + step * (std::min<double>(price, M_PI) - acc) + int64_t(gamma < INFINITY); // x",
            {.types = {{"unused", Type::I8}}, .parameters = {"step"}});
  CHECK(listed(op.state) == "double out");
  CHECK(listed(op.columns) == "double price, double gamma");
  CHECK(listed(op.parameters) == "double step");
  CHECK(step_once("max(0, acc + x)", 1.0, -3.0) == 0);
  CHECK(step_once("clamp(acc + x, 0, 2)", 1.0, 3.0) == 2);
  CHECK(lower("max(acc, x)").warnings.at(0).location.column == 1);
}

TEST_CASE("acc has the expression's type") {
  const auto typed = [](const char* expression, std::vector<Field> types) {
    const Operator op = lower(expression, {.types = std::move(types), .parameters = {"k"}});
    return listed(op.state) + "; " + listed(op.parameters);
  };
  CHECK(typed("acc + k * (x - acc)", {{"x", Type::F32}}) == "float out; float k");
  CHECK(typed("acc + k * (x - acc)", {{"x", Type::I64}}) == "double out; double k");
  CHECK(typed("acc * k + x", {{"x", Type::U8}, {"acc", Type::U64}}) == "uint64_t out; uint64_t k");
  CHECK(typed("acc * 0.5 + x", {{"x", Type::F32}}) == "double out; ");
  CHECK(typed("acc + x", {{"acc", Type::F32}}) == "float out; ");
  CHECK(typed("acc + (x > 0)", {}) == "int32_t out; ");
  CHECK(typed("acc or x > 0", {}) == "bool out; ");
  CHECK(typed("max(acc, x)", {{"x", Type::U8}}) == "uint8_t out; ");
  CHECK(typed("rotl(acc, 1) ^ x", {{"x", Type::U32}}) == "uint32_t out; ");
}

TEST_CASE("the range of a value bounds a loop") {
  const auto trips = [](const char* head, int n) {
    return step_once(fmt::format("int step(int s, int n) {{ {} ++s; return s; }}", head), 0, n);
  };
  for (const int n : {-9, 0, 3, 8, 13, 1000}) {
    CHECK(trips("for (int i = 0; i < min(n, 8); ++i)", n) == std::clamp(n, 0, 8));
    CHECK(trips("if (n > 8) n = 8; for (int i = 1; i <= n; ++i)", n) == std::clamp(n, 0, 8));
    CHECK(trips("for (int i = clamp(n, 0, 8); i > 0; --i)", n) == std::clamp(n, 0, 8));
    CHECK(trips("for (int i = 0; i < n % 5; ++i)", n) == std::max(n % 5, 0));
    CHECK(trips("for (int i = 0;; ++i) if (i >= (n & 7)) break; else", n) == (n & 7));
    CHECK(trips("for (int i = 0; i < uint8_t(n); ++i)", n) == (n & 255));
    CHECK(trips("if (min(n, 8) + 2147483640 > 0)", n) == (n < 8 ? 1 : 0));
  }
}

TEST_CASE("a constexpr variable may call the maths functions") {
  std::string source = "struct K { static constexpr double root = std::sqrt(16.0); };";
  for (int i = 0; i < 20; ++i)
    source += fmt::format("constexpr float a{0} = std::exp2({0}.0f);", i);
  source += "float step(float s) { constexpr float b = a3 * 2 + std::gcd(4, 6); ";
  CHECK(step_once(source + "return s + b + K::root; }", 1.0F) == 23);
  CHECK_THROWS_AS(lower(source + "if (s > 0) return b; }"), Refusal);
}

TEST_CASE("threads lower at once") {
  std::vector<std::future<int>> results;
  for (int i = 0; i < 8; ++i) {
    results.push_back(std::async(std::launch::async, [i] {
      return step_once(fmt::format("int step(int s) {{ return max(s, 1) * {}; }}", i), 3);
    }));
  }
  for (int i = 0; i < 8; ++i) CHECK(results[i].get() == 3 * i);
}

}  // namespace
}  // namespace scanjit::analysis
