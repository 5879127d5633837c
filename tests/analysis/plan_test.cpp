// Stages, levels, reasons and notes, and how they are described.
#include <map>
#include <string>
#include <tuple>

#include "analysis/plan/describe.hpp"
#include "analysis/transforms/speculate.hpp"
#include "tests/analysis/support/reference.hpp"
#include "tests/support/catch.hpp"

namespace scanjit::test {
namespace {

using namespace analysis;

// By variable: its stage's family, then `@` and its level if it has one.
std::map<std::string, std::string> staging_of(const Plan& plan) {
  std::map<std::string, std::string> staging;
  for (const Stage& stage : plan.stages) {
    const std::string level = stage.level < 0 ? "" : "@" + std::to_string(stage.level);
    for (const int variable : stage.variables) {
      staging[plan.op.state[variable].name] = describe(plan, stage).family + level;
    }
  }
  return staging;
}

TEST_CASE("each variable gets the cheapest method that its reads allow") {
  const Plan plan = plan_of(R"(
    struct S { int rises, old_sum, best_at, best, sum, count, older, last, change; };
    S step(S s, int x) {
      return {s.rises + (s.old_sum < s.sum), s.sum, x > s.best ? s.count : s.best_at,
              std::max(s.best, x), s.sum + x - s.older, s.count + 1, s.last, x, s.sum - x};
    })");
  CHECK(staging_of(plan) == std::map<std::string, std::string>{{"last", "delay"},
                                                               {"older", "delay"},
                                                               {"change", "unread"},
                                                               {"count", "affine@0"},
                                                               {"sum", "affine@0"},
                                                               {"best", "extremum@0"},
                                                               {"best_at", "overwrite@1"},
                                                               {"old_sum", "overwrite@1"},
                                                               {"rises", "affine@2"}});
  CHECK(plan.levels == 3);
  CHECK(plan.history == 2);
  CHECK(plan.notes.empty());

  Random random(1);
  const Rows rows = awkward_rows(plan.op, 1000, random);
  CHECK(run_scan(plan, rows, 7, 4).states == run_loop(plan.op, rows));
}

TEST_CASE("a speculative plan guesses one level, and scans exact monoids around it") {
  const Plan plan = speculate(plan_of(R"(
    struct S { unsigned count, mixed, between, again, total, last; float average; };
    S step(S s, unsigned x) {
      return {s.count + 1, (s.mixed ^ s.count) * 31, s.between + s.mixed,
              (s.again ^ s.between) * 33, s.total + s.again + s.last, x, 0.5f * s.average + x};
    })"));
  CHECK(staging_of(plan) == std::map<std::string, std::string>{{"last", "delay"},
                                                               {"count", "affine@0"},
                                                               {"mixed", "guess@1"},
                                                               {"between", "guess@1"},
                                                               {"again", "guess@1"},
                                                               {"average", "guess@1"},
                                                               {"total", "affine@2"}});
  CHECK(plan.levels == 3);
}

TEST_CASE("a cycle is one stage, after the stages that it reads") {
  const Plan plan = plan_of(R"(
    struct S { int a, gain, b, c; };
    S step(S s, int x) { return {s.b * s.gain, s.gain + x, s.c, s.a + x}; })");
  REQUIRE(plan.stages.size() == 2);
  CHECK(plan.stages[0].variables == std::vector{1});
  CHECK(plan.stages[1].variables == std::vector{0, 2, 3});
  CHECK(plan.obstacle() == nullptr);
}

TEST_CASE("stages beside one without a monoid keep theirs") {
  const Plan plan = plan_of(R"(
    struct S { float level; int spikes; };
    S step(S s, float x) { return {std::tanh(s.level + x), s.spikes + (s.level > 0)}; })");
  CHECK(staging_of(plan) ==
        std::map<std::string, std::string>{{"level", "none@0"}, {"spikes", "affine@1"}});
}

TEST_CASE("a step without a monoid is declined at the guilty expression") {
  const auto [source, reason, guilty] = GENERATE(table<std::string, std::string, std::string>({
      {"float step(float s, float x) { return std::tanh(s + x); }", "through `tanh`", "tanh"},
      {"float step(float s, float x) { return x + s * s; }", "not linear", "s * s"},
      {"float step(float s, float x) { return s + x / s; }", "divides by", "x / s"},
      {"int step(int s, int x) { return (3 * s + x) / 4; }", "truncates", "/ 4"},
      {"int step(int s, int x) { return s + ((x - s) >> 3); }", "drops bits", ">> 3"},
      {"int step(int s, int x) { return (s + 99) % x; }", "remainder", "% x"},
      {"int step(int s, int x) { return x << s; }", "shifts by", "x << s"},
      {"int step(int s, int x) { return (s ^ x) * 31; }", "bitwise", "s ^ x"},
      {"int step(int s, int x) { return s > 9 ? 0 : s + x; }", "branches", "s > 9"},
      {"int step(int s, int x) { return int8_t(s) + x; }", "converts", "s"},
      {"float step(float s, float x) { return int(s) + x; }", "converts", "s"},
      {"struct S { int n; float v; }; S step(S s) { return {int(s.v), float(s.n) + 1}; }",
       "`n` and `v`", "s.v"},
      {R"(struct S { float sum, lost; };
          S step(S s, float x) {
            if (std::isnan(x)) return s;
            const float y = x - s.lost, t = s.sum + y;
            return {t, (t - s.sum) - y};
          })",
       "rounding error", "- y"},
      {R"(struct S { int v[9]; };
          S step(S s, int x) {
            S next;
            for (int i = 0; i < 9; ++i) next.v[i] = s.v[(i + 1) % 9] + x;
            return next;
          })",
       "more than 8", "+ x"},
      {"int step(int s, int x) { for (int i = 0; i < 6000; ++i) s = s * x + 1; return s; }",
       "too many", "+ 1"},
  }));
  CAPTURE(source);
  const Plan plan = plan_of(source);
  const Decline* decline = plan.obstacle();
  REQUIRE(decline != nullptr);
  CHECK_THAT(decline->reason, contains(reason));
  CHECK_THAT(source.substr(decline->span.offset, decline->span.length), contains(guilty));
}

TEST_CASE("integers that follow rounded state get a note") {
  const Plan plan = plan_of(R"(
    struct S { float sum, top; int positive, records; };
    struct Out { int positive, records; bool above; float sum; };
    S step(S s, float x) {
      return {s.sum + x, std::max(s.top, x), s.positive + (s.sum > 0), s.records + (x > s.top)};
    }
    Out emit(S s) { return {s.positive, s.records, s.sum > s.top, s.sum}; })");
  REQUIRE(plan.notes.size() == 2);
  CHECK_THAT(plan.notes[0].message, contains("`positive` follows the scanned values of `sum`"));
  CHECK_THAT(plan.notes[1].message, contains("`above`"));
  CHECK(plan.notes[1].location.line == 7);
}

TEST_CASE("keep and floats get the note if they depend on a decision taken on rounded state") {
  const auto notes = [](const std::string& rest) {
    return plan_of("double step(double s, double x) { return s + x; }" + rest).notes;
  };
  CHECK_THAT(notes("bool keep(double s) { return s == 0; }").at(0).message,
             contains("`keep` follows the scanned values of `out`"));
  CHECK(notes("bool keep(double s, double x) { return x > 0 && !isnan(s); }").empty());
  for (const auto& [result, follows] :
       std::map<std::string, bool>{{"s > 0 ? 1.0 : 0.0", true},
                                   {"s > x ? s : 0", true},
                                   {"2 * floor(s)", true},
                                   {"fmod(s, 360)", true},
                                   {"int(s)", true},
                                   {"copysign(x, s)", true},
                                   {"max(s, round(s))", true},
                                   {"s > 0 && x > 0 ? x : s", true},
                                   {"s * x", false},
                                   {"max(s, x)", false},
                                   {"clamp(s, 0.0, 1.0)", false},
                                   {"s < 0 ? -s : s", false},
                                   {"s > x ? s - x : 0", false},
                                   {"isfinite(s) ? s : 0", false},
                                   {"copysign(s, x)", false},
                                   {"s > x || isnan(s) ? s : x", false},
                                   {"x > 0 ? s : floor(x)", false}}) {
    CAPTURE(result);
    CHECK(notes("double emit(double s, double x) { return " + result + "; }").size() ==
          (follows ? 1 : 0));
  }

  const Plan plan = plan_of(R"(
    struct S { double level, peak, when, total; };
    S step(S s, double x, double t) {
      const double level = max(0.0, s.level + x);
      return {level, max(s.peak, level), level > s.peak ? t : s.when, s.total + s.when};
    })");
  REQUIRE(plan.notes.size() == 2);
  CHECK_THAT(plan.notes[0].message, contains("`when`"));
  CHECK_THAT(plan.notes[1].message, contains("`total`"));
}

TEST_CASE("simple operators print as a person would write them") {
  const Plan ema =
      plan_of("float k = 0.1f; float step(float o, float i) { return o + k * (i - o); }");
  const StageDescription text = describe(ema, ema.stages.front());
  CHECK(text.map == "struct Map { double scale; double offset; };");
  CHECK_THAT(text.encode, contains("1.0 - "));
  CHECK_THAT(text.compose,
             contains("{then.scale * first.scale, then.scale * first.offset + then.offset}"));
  CHECK_THAT(text.decode, contains("return float(map.scale * double("));

  const Plan sum = plan_of("float step(float s, float x) { return s + x; }");
  CHECK(describe(sum, sum.stages.front()).compose ==
        "Map compose(Map first, Map then) { return {first.offset + then.offset}; }");

  const Plan top = plan_of("int step(int s, int x) { return std::max(s, x); }");
  CHECK(describe(top, top.stages.front()).encode == "Map encode(int32_t x) { return {x}; }");
}

}  // namespace
}  // namespace scanjit::test
