// Operators that compile but are unlikely to be meant, and their correct neighbours.
#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "analysis/frontend/frontend.hpp"
#include "analysis/ir/interpreter.hpp"
#include "tests/support/catch.hpp"

namespace scanjit::analysis {
namespace {

using ir::Type;
using ir::Value;

// In an expression, `k`, `m` and `n` are parameters. They and the columns have `type`.
std::string codes(const std::string& source, Type type, bool has_start = false) {
  LowerOptions options{.parameters = {"k", "m", "n"}};
  for (const char* name : {"k", "m", "n", "x", "y", "w", "r", "high", "low"}) {
    options.types.push_back({name, type});
  }
  options.types.push_back({"change", Type::I32});
  if (has_start) options.start = Value::of(0);
  std::string all;
  for (const Diagnostic& warning : lower(source, options).warnings) all += warning.code;
  return all;
}

void check_each(const std::vector<std::string>& sources, Type type, const std::string& expected,
                bool has_start = false) {
  for (const std::string& source : sources) {
    CAPTURE(source, spelling(type));
    CHECK(codes(source, type, has_start) == expected);
  }
}

TEST_CASE("zero is warned about where it traps or biases the state") {
  for (const Type type : {Type::F64, Type::F32, Type::I64}) {
    check_each({"acc * x", "acc * (1 + w * r)", "acc + acc * r", "acc / x", "acc * x / (acc + x)",
                "min(acc, high - low)", "max(acc, x)", "min(acc, x * x)", "max(acc - 1, x)",
                "w > 0 ? min(acc, x) : acc", "acc && x > 0", "acc + k * (x - acc)",
                "(acc * 7 + x) / 8", "acc + w * (x - acc)", "acc + k * (x * x - acc)"},
               type, "start-not-neutral");
  }
  check_each({"log(exp(acc) + exp(x))", "1 / (1 / acc + 1 / x)", "0.9 * acc + 0.1 * x"}, Type::F64,
             "start-not-neutral");
  check_each({"acc & x", "lcm(acc, x)", "min(acc, x)", "acc * 48271 % m"}, Type::U32,
             "start-not-neutral");
  check_each(
      {"struct S { int n; float low; }; S step(S s, float x) { return {s.n + 1, min(s.low, x)}; }",
       "struct S { int n; float all; }; S step(S s, float x) { return {s.n + 1, s.all * x}; }"},
      Type::F32, "start-not-neutral");
}

TEST_CASE("steps that are right from zero get no warning") {
  for (const Type type : {Type::F64, Type::F32, Type::I64, Type::I8}) {
    check_each({"acc + x * x",
                "acc - x",
                "max(0, acc + x)",
                "min(0, acc + x)",
                "max(0, acc - x)",
                "clamp(acc + x, 0, 10)",
                "min(acc + x, high)",
                "max(acc + x, x)",
                "max(acc, abs(x))",
                "max(acc, x) + w",
                "acc + (x > 1000)",
                "acc + (x == 42)",
                "x == 4242 ? acc + 1 : 0",
                "w > 0 ? x : acc",
                "x != 0 ? x : acc",
                "10 * acc + x",
                "w * acc + x",
                "k * acc + m * x",
                "acc + k * x - m * acc",
                "acc + 1e-9f * x",
                "acc || x > 0",
                "acc + 1",
                "x"},
               type, "");
  }
  check_each({"hypot(acc, x)", "isnan(x) ? acc : x", "0.5 * acc + x", "fmod(acc + x, 360)"},
             Type::F64, "");
  check_each({"gcd(acc, x)", "acc ^ x", "acc | x", "acc | (x & y)", "max(acc, min(abs(x), abs(y)))",
              "(acc * 31 + x) % m"},
             Type::I32, "");
  check_each({"max(acc, x)"}, Type::U32, "");
  check_each({"struct S { float low = 0; }; S step(S s, float x) { return {min(s.low, x)}; }",
              "bool step(bool s, bool has, bool x) { return has ? x : s; }"},
             Type::F32, "");
}

TEST_CASE("an integer quotient that was meant as a fraction is warned about") {
  check_each(
      {"acc + 2 / (n + 1) * (x - acc)", "acc + 2 / (3 + 1) * (x - acc)", "(n - 1) / n * acc + x",
       "acc + x / (x + y)", "acc + -1 / n * x",
       ("constexpr int kN = 14; constexpr float kA = 2 / (kN + 1);"
        "float step(float s, float x) { return s + kA * (x - s); }"),
       "constexpr int kN = 14; float step(float s, float x) { return (kN - 1) / kN * s + x; }",
       "float k = 1 / 10; float step(float s, float x) { return s + k * x; }",
       "float step(float s, float x) { for (int i = 0; i < 3; ++i) s += 9 / 5 * x; return s; }",
       "float step(float s, int n) { return s + 100 / n; }"},
      Type::I64, "integer-division", true);
  check_each({"acc + 2.0 / (n + 1) * (x - acc)", "acc + (x - acc) / n", "acc + x / (n + 1)",
              "acc + 1000 / n * x", "acc + 4 / 2 * 0.5 * x", "acc + x / 1000 * 0.5",
              "acc + (x % n + 1) / n", "acc + 100 * x / (x + y)",
              "float step(float s) { for (int i = 0; i < 4; ++i) s += i / 2; return s; }",
              ("constexpr int f(int n) { return n ? f(n - 1) : 1; } constexpr int kA = f(3);"
               "constexpr int kB = kA + 1; int step(int s) { return s + kB; }")},
             Type::I64, "", true);
}

TEST_CASE("a negative number that becomes unsigned before it is compared is warned about") {
  for (const Type type : {Type::U32, Type::U64}) {
    check_each(
        {"max(0, acc - x)", "max(acc + y - x, 0)", "max(0, acc - x + y)", "clamp(acc - x, 0, 100)",
         "acc - x < 0 ? 0 : acc - x", "max(1, acc - x)", "max(acc - 1, x)", "acc + max(0, x - y)",
         "max(0, acc + x + change)", "acc + (x > -1)", "acc + max(0.0, x - y)", "acc + abs(x - y)",
         "acc + cuda::maximum{}(x, -1)", "acc + (x > change)", "acc + x / -2",
         "uint8_t step(uint8_t s, uint8_t x) { return max<uint8_t>(0, s - x); }"},
        type, "unsigned-wrap", true);
    check_each({"acc > x ? acc - x : 0", "acc - min(acc, x)", "max(acc, high - low)",
                "acc + max(1, high - low)", "x - acc > 10 ? x : acc", "acc + (x > 5)",
                "acc + (int(x - y) < 0)", "max(0, int64_t(acc) - int64_t(x))", "x == -1 ? acc : x",
                "acc + max(-1, x)"},
               type, "", true);
  }
  check_each({"max(0, acc - x)"}, Type::U8, "", true);
}

TEST_CASE("an expression's min, max and clamp compare signed and unsigned by value") {
  for (const Type type : {Type::U32, Type::U64}) {
    const std::vector<std::tuple<const char*, Type, std::int64_t>> cases = {
        {"acc + max(-1, x)", type, 5},       {"acc + max(x, y)", type, 5},
        {"acc + min(x, 3)", type, 3},        {"min(acc + 1, x)", type, 1},
        {"acc + clamp(x, -1, 10)", type, 5}, {"acc + clamp(y, 0, x)", type, 0},
        {"acc + min(-1, x)", Type::I64, -1}, {"acc + min(x, y)", Type::I64, -7},
        {"acc + min(~x, -y)", Type::I64, 7}, {"acc + clamp(y, -3, x)", Type::I64, -3}};
    for (const auto& [source, result, expected] : cases) {
      CAPTURE(source, spelling(type));
      const Operator op = lower(source, {.types = {{"x", type}, {"y", Type::I32}}});
      REQUIRE(op.state[0].type == result);
      ir::Values row;
      for (const Field& column : op.columns) {
        row.push_back(Value::of(column.name == "x" ? 5 : -7).to(column.type));
      }
      const ir::Values zero = {Value{result, 0}};
      const ir::Interpreter step(op.step);
      CHECK(step({{ir::Role::State, zero}, {ir::Role::Column, row}})[0] ==
            Value::of(expected).to(result));
    }
  }
  const LowerOptions limited{.types = {{"x", Type::U64}, {"cap", Type::I64}},
                             .parameters = {"cap"}};
  CHECK(lower("min(acc + x, cap)", limited).state[0].type == Type::U64);
  CHECK_THROWS_AS(lower("unsigned step(unsigned s, unsigned x) { return max(-1, x); }"), Refusal);
}

}  // namespace
}  // namespace scanjit::analysis
