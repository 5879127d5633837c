// Which limits of a state can change a result, and how seams near them are judged.
#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <string>
#include <vector>

#include "analysis/plan/closeness.hpp"
#include "tests/analysis/support/reference.hpp"
#include "tests/support/catch.hpp"

namespace scanjit::test {
namespace {

using namespace analysis;
using namespace ir;

Plan plan_for(const std::string& step, const std::string& output) {
  return plan_of(fmt::format(R"(
    double k = 0.25, limit = 3, none = 0;
    struct S {{ double s, last, sum; }};
    S step(S old, double x) {{
      const auto [s, last, sum] = old;
      return {{{}, x, 0.5 * sum + s}};
    }}
    double emit(S now, double x) {{
      const auto [s, last, sum] = now;
      return {};
    }})",
                             step, output));
}

const Stage& stage_of_s(const Plan& plan) {
  return *std::ranges::find(plan.stages, std::vector{0}, &Stage::variables);
}

// Such as "0, 1 if lifted".
std::string rest_points(const Plan& plan) {
  const Values parameters = default_parameters(plan.op);
  std::vector<std::string> points;
  for (const auto& [value, lifts] : stage_of_s(plan).rest_points) {
    const Value number = Interpreter(Tuple{value})({{Role::Parameter, parameters}}).front();
    points.push_back(fmt::format("{}{}", number.as<double>(), lifts ? " if lifted" : ""));
  }
  return fmt::to_string(fmt::join(points, ", "));
}

TEST_CASE("zero is a rest point of an average whose smallness an output magnifies") {
  const auto [output, matters] = GENERATE(table<std::string, bool>({
      {"s", false},
      {"s * x - sum", false},
      {"s / limit", false},
      {"exp(s) + tanh(s) + pow(s, 3)", false},
      {"x / (s + 1e-8) + x / (limit * s + k) + x / std::max(s, k)", false},
      {"s > k ? 1 : 0", false},
      {"std::max(s, x) + (s < 0 ? -s : s)", false},
      {"sqrt(s * s)", false},
      {"1 / s", true},
      {"s / x", true},
      {"x / (s + none)", true},
      {"x / std::max(s, -k)", true},
      {"log(sum)", true},
      {"sqrt(s)", true},
      {"s > 0", true},
      {"s == x ? 1 : 2", true},
      {"s * 1e200", true},
  }));
  CAPTURE(output);
  CHECK(rest_points(plan_for("s + k * (x - s)", output)) == (matters ? "0" : ""));
}

TEST_CASE("a limit is a rest point if rows can lift the state from it, or an output magnifies it") {
  const auto [step, output, points] = GENERATE(table<std::string, std::string, std::string>({
      {"s + x", "1 / s", ""},
      {"x > 0 ? 0.5 * s : s + x", "s", ""},
      {"s * x", "s", "0 if lifted"},
      {"s * last", "s", "0"},
      {"last > 0 ? 0.5 * s : s", "s", ""},
      {"s + x * (1 - s)", "s", "0 if lifted, 1 if lifted"},
      {"s + x * (1 - s)", "log(1 - s)", "0 if lifted, 1"},
      {"s + k * (limit - s)", "s", ""},
      {"s + k * (limit - s)", "s < limit", "3"},
      {"limit + x * (s - limit)", "s", "0 if lifted, 3 if lifted"},
      {"(s + x) / (1 + s * x)", "s", "0 if lifted, 1 if lifted, -1 if lifted"},
      {"std::min(s + x * x, limit)", "s == limit", ""},
  }));
  CAPTURE(step, output);
  CHECK(rest_points(plan_for(step, output)) == points);
}

Values state_with(double s, double sum = 0) {
  return {Value::of(s), Value::of(0.0), Value::of(sum)};
}

bool holds(const Plan& plan, Expr test, const Values& actual, const Values& predicted) {
  Values magnitudes;
  for (const Type type : plan.seam.magnitudes) magnitudes.push_back({type, 0});
  return Interpreter(Tuple{test})(
             {{Role::State, actual}, {Role::Predicted, predicted}, {Role::Magnitude, magnitudes}})
      .front()
      .get<bool>();
}

constexpr double kTiny = 4 * std::numeric_limits<double>::denorm_min();

TEST_CASE("an output sees a limit through a copy of the state") {
  CHECK(rest_points(plan_of(R"(
    struct S { double s, before; };
    S step(S old, double) { return {0.5 * old.s + 0.5, old.s}; }
    double emit(S now) { return log1p(-now.before); })")) == "1");
}

TEST_CASE("only a disagreement at a rest point is harmless") {
  const Plan plan = plan_for("s * x", "s");
  CHECK_FALSE(holds(plan, plan.seam.agrees, state_with(kTiny), state_with(0)));
  CHECK(holds(plan, plan.seam.harmless, state_with(kTiny), state_with(0)));
  CHECK_FALSE(holds(plan, plan.seam.harmless, state_with(1e-200), state_with(0)));
  CHECK_FALSE(holds(plan, plan.seam.harmless, state_with(kTiny, 1), state_with(0, 2)));

  const auto lifts = [&](double x) {
    const Values row = {Value::of(x)};
    return Interpreter(Tuple{plan.seam.lifts})({{Role::Column, row}}).front().get<bool>();
  };
  CHECK_FALSE(lifts(-1));
  CHECK(lifts(-1.01));
}

TEST_CASE("a state at rest is predicted to stay, and no other is") {
  const auto predicted = [](const std::string& output, double state, double x) {
    const Plan plan = plan_for("0.875 * s + x", output);
    const Stage& stage = stage_of_s(plan);
    const Values row = {Value::of(x)};
    const Values before = state_with(state);
    Values map = Interpreter(stage.monoid()->encode)({{Role::Column, row}});
    for (int i = 0; i < 8; ++i)
      map = Interpreter(stage.monoid()->compose)({{Role::Map, map}, {Role::Then, map}});
    return Interpreter(decode_at_rest(plan.op, stage))({{Role::Map, map}, {Role::State, before}})
        .front()
        .get<double>();
  };
  CHECK(predicted("log(s)", kTiny, 0) == kTiny);
  CHECK(predicted("log(s)", kTiny, 1) > 7);
  CHECK(predicted("log(s)", 1, 0) < 1e-10);
  CHECK(predicted("s", kTiny, 0) == 0);
}

}  // namespace
}  // namespace scanjit::test
