// Bounds hold on every row of the loop, and are tight where families need them to be.
#include "analysis/facts/range.hpp"

#include <fmt/format.h>

#include <cmath>
#include <string>

#include "analysis/frontend/frontend.hpp"
#include "analysis/ir/traverse.hpp"
#include "tests/analysis/support/reference.hpp"
#include "tests/support/catch.hpp"

namespace scanjit::test {
namespace {

using namespace analysis;
using namespace ir;

Operator operator_of(const std::string& type, const std::string& body) {
  return lower(fmt::format("void step({0}& s, {0} x, uint8_t b, float f) {{ {1} }}", type, body));
}

TEST_CASE("a state's range follows by induction, and every node stays within its own") {
  const auto [type, body, low, high] = GENERATE(table<std::string, std::string, double, double>({
      {"int", "s = (s * 31 + b) % 65521;", 0, 65520},
      {"int", "s = (s + x) % 7;", -6, 6},
      {"int", "s += b; if (s >= 360) s -= 360;", 0, 359},
      {"int", "if (x > 0) { if (s != 3) ++s; } else if (s > 0) --s;", 0, 3},
      {"int", "s = std::clamp(s + x, -5, 100);", -5, 100},
      {"int", "s = (s ^ x) & 15;", 0, 15},
      {"int", "s = (b << 3 | (s & 15) >> 1) / 3 + int(std::fmin(std::fabs(f), 2.5f));", 0, 684},
      {"int8_t", "s = ~s + b / x - (x >> b) * -x;", -128, 127},
      {"uint64_t", "s = x < 10 ? x * x : s % 50;", 0, 81},
      {"float", "s = std::max(s * x + f, 0.0f);", 0, INFINITY},
      {"double", "s = std::fmin(std::fmax(s - x / f, -1.0), 2.0);", -1, 2},
  }));
  CAPTURE(type, body);
  const Operator op = operator_of(type, body);
  Ranges ranges = Ranges::from_start(op);
  const Interval state = ranges.of(op.graph->variable(Role::State, 0, op.state[0].type));
  CHECK(state.low == low);
  CHECK(state.high == high);

  const Tuple nodes = post_order(op.step);
  const Interpreter all(nodes);
  Random random(1);
  Values current = Interpreter(op.init)({});
  for (const Values& row : awkward_rows(op, 500, random)) {
    const Values values = all({{Role::State, current}, {Role::Column, row}});
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      const Interval bounds = ranges.of(nodes[i]);
      const bool nan = std::isnan(values[i].as<double>());
      if (nan ? !bounds.nan : !Interval::of(values[i]).within(bounds)) FAIL(show({values[i]}));
    }
    current = {values.back()};
  }
}

TEST_CASE("an operation wraps only if its operands' ranges let it") {
  const Operator op = operator_of("int", "s = (s * 31 + b) % 65521;");
  const Expr sum = op.step[0][0];
  CHECK_FALSE(Ranges::from_start(op).wraps(sum));
  CHECK(Ranges().wraps(sum));
}

}  // namespace
}  // namespace scanjit::test
