// Every family's monoid obeys the laws, and an exact one gives the loop's bits on any data.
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
  std::string_view family;
  std::size_t fields;  // A larger map would be right, but slower.
  std::string_view type;
  std::string_view body;  // Of `void step(T& s, T x, T y, bool p, bool q)`.
};

// `Pair<T>` is a state of two variables, whose columns are `T`.
constexpr auto kCases = std::to_array<Case>({
    {"overwrite", 2, "float", "if (x == x) s = x;"},
    {"overwrite", 2, "int", "if (p) s = x; else if (q) s = y;"},
    {"overwrite", 1, "int", ""},

    {"affine", 1, "int", "s += x * y;"},
    {"affine", 1, "int", "if (y > 0) s -= x / y;"},
    {"affine", 1, "uint8_t", "s += x; s++;"},
    {"affine", 1, "int64_t", "s *= x | 1;"},
    {"affine", 2, "uint64_t", "s = s * 1000003 + x;"},
    {"affine", 2, "int16_t", "s = (s << 5) - s + x;"},
    {"affine", 2, "uint8_t", "s = (~s * 3 + (s << (y & 15))) & 0xff;"},
    {"affine", 2, "uint32_t", "s = uint64_t(s) * 48271 + (uint64_t(x) >> 3);"},
    {"affine", 2, "int", "s = p ? s + 1 : 0;"},
    {"affine", 2, "int", "if (p) s = 0; s += x;"},
    {"affine", 2, "int", "if (p) return; s = q ? y : s + x;"},
    {"affine", 3, "int", "s = p ? x : q ? -s : (y < 0 ? 7 : s) + s;"},
    {"affine", 4, "Pair<int>", "s = {s.b, s.a};"},
    {"affine", 6, "Pair<uint8_t>", "s = {s.b, uint8_t(s.a + s.b + x)};"},
    {"affine", 6, "Pair<int>", "if (p) s.a = 0; s.b += s.a; s.a += x * s.b + y;"},
    {"affine", 7, "Pair<int>", "if (p) s = {x, y}; s = {s.a + s.b, s.a - s.b};"},

    {"affine", 1, "uint32_t", "s ^= x;"},
    {"affine", 1, "uint8_t", "s |= x;"},
    {"affine", 1, "int16_t", "s &= x;"},
    {"affine", 2, "int8_t", "s = ~(s | x) ^ y;"},
    {"affine", 2, "int", "s = p ? x : s ^ y;"},
    {"affine", 1, "bool", "s = s && x;"},
    {"affine", 1, "bool", "s ^= x;"},
    {"affine", 1, "bool", "if (p) s = !s;"},
    {"affine", 2, "bool", "s = (s || x) != y;"},

    {"extremum", 1, "int", "s = std::max(s, x);"},
    {"extremum", 1, "uint8_t", "if (x <= s) s = x;"},
    {"extremum", 1, "int8_t", "s = std::max<int>(x, s);"},
    {"extremum", 1, "int", "s = std::min(y, s < x ? s : x);"},
    {"extremum", 1, "int", "if (p && x > s && !q) s = x;"},
    {"extremum", 2, "int", "if (p || !(q || x <= s)) s = x;"},
    {"extremum", 1, "float", "s = std::max(s, x);"},
    {"extremum", 2, "float", "s = std::max(x, s);"},
    {"extremum", 1, "double", "s = std::min(s, x);"},
    {"extremum", 1, "float", "if (x >= s) s = x;"},
    {"extremum", 2, "float", "s = s > x ? s : x;"},
    {"extremum", 2, "float", "s = s <= x ? s : x;"},
    {"extremum", 1, "float", "s = std::fmax(s, x);"},
    {"extremum", 1, "float", "s = std::fmin(double(x), double(s));"},
    {"extremum", 1, "float", "if (std::isnan(s) || x > s) s = x;"},
    {"extremum", 2, "float", "if (std::isnan(x) || x > s) s = x;"},
    {"extremum", 1, "float", "s = s != s || s > x ? s : x;"},
    {"extremum", 1, "float", "if (!p) s = std::min(s, x);"},
    {"extremum", 2, "float", "s = p ? x : std::min(s, x);"},
    {"extremum", 2, "float", "if (p) s = y; if (!q) s = s > x ? s : x;"},
    {"extremum", 2, "double", "s = s < x ? s : x; s = s < y ? s : y;"},

    {"affine", 1, "float", "s += x;"},
    {"affine", 2, "double", "s = s + x - y;"},
    {"affine", 1, "float", "s *= x;"},
    {"affine", 2, "double", "s *= x;"},
    {"affine", 2, "float", "s += 0.1 * (x - s);"},
    {"affine", 4, "double", "s = (s * 13 + x) / 14;"},
    {"affine", 4, "double", "s = std::fma(s, x, y);"},
    {"affine", 3, "double", "s = p ? x : s + x;"},
    {"affine", 3, "float", "if (p) s = y; if (!q) s = x - s / 3;"},
    {"affine", 6, "Pair<float>", "s = {x + 1.1f * s.a - 0.4f * s.b, s.a};"},
    {"affine", 13, "Pair<double>", "if (p) s = {}; s = {x * s.a - y * s.b + 1, y * s.a + s.b};"},
});

std::string source_of(const Case& each) {
  const bool pair = each.type.starts_with("Pair");
  return fmt::format(
      "template <class T> struct Pair {{ T a, b; }};\n"
      "void step({0}& s, {1} x, {1} y, bool p, bool q) {{ {2} }}",
      each.type, pair ? each.type.substr(5, each.type.size() - 6) : each.type, each.body);
}

// A monoid's functions, for an operator of one stage and no parameters.
class Functions {
 public:
  explicit Functions(const Monoid& monoid)
      : encode_(monoid.encode),
        extend_(monoid.extend),
        compose_(monoid.compose),
        decode_(monoid.decode) {}

  [[nodiscard]] Values encode(const Values& row) const { return encode_({{Role::Column, row}}); }
  [[nodiscard]] Values extend(const Values& map, const Values& row) const {
    return extend_({{Role::Map, map}, {Role::Column, row}});
  }
  [[nodiscard]] Values compose(const Values& first, const Values& then) const {
    return compose_({{Role::Map, first}, {Role::Then, then}});
  }
  [[nodiscard]] Values decode(const Values& map, const Values& state) const {
    return decode_({{Role::Map, map}, {Role::State, state}});
  }

 private:
  Interpreter encode_, extend_, compose_, decode_;
};

bool close(const Values& a, const Values& b) {
  return std::ranges::equal(a, b, [](Value x, Value y) {
    return std::abs(x.as<double>() - y.as<double>()) <= (x.type == Type::F32 ? 1e-5 : 1e-13);
  });
}

void check_laws(const Operator& op, const Monoid& monoid, Random& random) {
  const bool rounded = monoid.fidelity == Monoid::Fidelity::Rounded;
  const auto draw = [&](const std::vector<Field>& fields) {
    Values values;
    for (const Field& field : fields) {
      values.push_back(rounded && is_float(field.type)
                           ? Value::of(uniform(random, -1, 1)).to(field.type)
                           : awkward_value(random, field.type));
    }
    return values;
  };
  const Functions f(monoid);
  const Interpreter step(op.step);
  for (int trial = 0; trial < 400; ++trial) {
    const Values start = draw(op.state);
    const Rows rows = {draw(op.columns), draw(op.columns), draw(op.columns)};
    Values end = start;
    for (const Values& row : rows) end = step({{Role::State, end}, {Role::Column, row}});

    const Values a = f.encode(rows[0]);
    const Values b = f.encode(rows[1]);
    const Values c = f.encode(rows[2]);
    for (const Values& got : {f.decode(c, f.decode(b, f.decode(a, start))),
                              f.decode(f.compose(f.compose(a, b), c), start),
                              f.decode(f.compose(a, f.compose(b, c)), start),
                              f.decode(f.extend(f.extend(a, rows[1]), rows[2]), start),
                              f.decode(f.extend(f.compose(a, b), rows[2]), start),
                              f.decode(f.compose(a, f.extend(b, rows[2])), start)}) {
      if (rounded ? close(got, end) : same(got, end)) continue;
      FAIL("from " << show(start) << "over " << show(rows[0]) << "; " << show(rows[1]) << "; "
                   << show(rows[2]) << "maps give " << show(got) << "and not " << show(end));
    }
  }
}

TEST_CASE("every way to combine three rows' maps does what the three steps do") {
  const Case each = GENERATE(from_range(kCases));
  CAPTURE(each.type, each.body);
  const Plan plan = plan_of(source_of(each));
  REQUIRE(plan.stages.size() == 1);
  if (plan.obstacle() != nullptr) FAIL(plan.obstacle()->reason);
  const auto& monoid = std::get<Monoid>(plan.stages.front().method);
  CHECK(monoid.family == each.family);
  CHECK(monoid.fields.size() == each.fields);

  Random random(1);
  check_laws(plan.op, monoid, random);
  if (monoid.fidelity != Monoid::Fidelity::Exact) return;
  CHECK_FALSE(plan.seam.agrees);
  const Rows rows = awkward_rows(plan.op, 500, random);
  CHECK(std::ranges::equal(run_scan(plan, rows, 3, 8).states, run_loop(plan.op, rows), same));
}

// A random step from the operations of all the exact families. Most mix them and have no monoid.
std::string random_expression(Random& random, int depth) {
  constexpr std::array kLeaves = {"s", "s", "s", "x", "y", "T(3)"};
  constexpr std::array kShapes = {
      "T({0} + {1})",         "T({0} - x)",       "T({0} * y)",          "T({0} ^ {1})",
      "T({0} | x)",           "T(~{0} & y)",      "T({0} << 2)",         "T(int8_t({0}))",
      "T(int64_t({0}) + y)",  "std::max({0}, x)", "std::min(y, {0})",    "std::max({0}, {1})",
      "(p ? {0} : {1})",      "(q ? x : {0})",    "(x < y ? {0} : {1})", "(p && s < x ? x : {0})",
      "(q || s >= y ? s : y)"};
  if (depth == 0) return kLeaves[random() % kLeaves.size()];
  const std::string a = random_expression(random, depth - 1);
  const std::string b = random_expression(random, static_cast<int>(random() % depth));
  return fmt::format(fmt::runtime(kShapes[random() % kShapes.size()]), a, b);
}

TEST_CASE("a monoid that is found for a random step is right") {
  constexpr std::array kTypes = {"int8_t", "uint16_t", "int32_t", "uint64_t"};
  Random random(2);
  int found = 0;
  for (int i = 0; i < 200; ++i) {
    const std::string source =
        fmt::format("using T = {}; T step(T s, T x, T y, bool p, bool q) {{ return {}; }}",
                    kTypes[i % kTypes.size()], random_expression(random, 1 + i % 3));
    CAPTURE(source);
    const Plan plan = plan_of(source);
    const auto* monoid = std::get_if<Monoid>(&plan.stages.front().method);
    if (monoid != nullptr && monoid->fidelity == Monoid::Fidelity::Exact) {
      check_laws(plan.op, *monoid, random);
      ++found;
    }
  }
  CHECK(found > 50);
}

}  // namespace
}  // namespace scanjit::test
