// An author's claim of a monoid is used if it passes its test, and refused if it does not.
#include <string>

#include "analysis/frontend/frontend.hpp"
#include "analysis/plan/plan.hpp"
#include "tests/support/catch.hpp"

namespace scanjit::analysis {
namespace {

// The family of the whole state, or else the refusal.
std::string outcome(const std::string& source) {
  try {
    const Plan plan = make_plan(lower(source));
    const auto* monoid = std::get_if<Monoid>(&plan.stages.front().method);
    if (monoid == nullptr) return "none";
    if (monoid->family != "declared") return "derived";
    CHECK(plan.stages.size() == 1);
    CHECK(plan.levels == 1);
    CHECK(plan.seam.agrees);
    return monoid->family;
  } catch (const Refusal& refusal) {
    return refusal.diagnostics().front().code + ": " + refusal.what();
  }
}

std::string claimed(const std::string& type, const std::string& value) {
  return outcome("constexpr bool associative = true; using T = " + type +
                 "; T step(T a, T b) { return " + value + "; }");
}

std::string fading_norm(const std::string& composed) {
  return outcome(R"(
    float k = 0.9f;
    float step(float norm, float x) { return sqrt(k * norm * norm + x * x); }
    struct Map { float scale, offset; };
    Map encode(float x) { return {k, x * x}; }
    float decode(const Map& m, float norm) { return sqrt(m.scale * norm * norm + m.offset); }
    Map compose(Map a, Map b) { return )" +
                 composed + "; }");
}

TEST_CASE("a true claim gives a monoid where analysis finds none") {
  CHECK(claimed("float", "hypot(a, b)") == "declared");
  CHECK(claimed("double", "cbrt(a * a * a + b * b * b)") == "declared");
  CHECK(claimed("float", "tanh(atanh(a) + atanh(b))") == "declared");
  CHECK(claimed("unsigned", "lcm(a, b)") == "declared");
  CHECK(claimed("float", "(a + b) / (1 + a * b)").starts_with("de"));
  CHECK(claimed("int", "a + b") == "derived");
  CHECK(claimed("pair<float, int>", "T(hypot(a.first, b.first), a.second + b.second)") ==
        "declared");
  CHECK(fading_norm("{a.scale * b.scale, b.scale * a.offset + b.offset}") == "declared");
}

TEST_CASE("a false claim is refused with a counterexample") {
  const auto refuted = test::contains("counterexample: 'step' is not associative: for a = ");
  CHECK_THAT(claimed("int", "a - b"), refuted);
  CHECK_THAT(claimed("int", "max(a + b, 0)"), refuted);
  CHECK_THAT(claimed("bool", "!(a && b)"), refuted);
  CHECK_THAT(claimed("float", "a + 0.1f * (b - a)"), refuted);
  CHECK_THAT(claimed("double", "a * 0.99999 + b"), refuted);
  CHECK_THAT(fading_norm("{a.scale * b.scale, a.offset + b.offset}"),
             test::contains("disagree with 'step'"));
  CHECK_THAT(fading_norm("b"), test::contains("with the parameters {k = 0.9}"));
}

TEST_CASE("only a whole claim is one") {
  const std::string step = "float step(float s, float x) { return tanh(s + x); }";
  CHECK(outcome("constexpr bool associative = false;" + step) == "none");
  CHECK(outcome("int encode(int); int decode(int);" + step) == "none");
  CHECK(outcome("int encode() { return 0; } void compose() {} void decode() {}" + step)
            .starts_with("signature"));
  CHECK(outcome("const bool associative = true; long step(long a, int b) { return a + b; }")
            .starts_with("signature"));
}

}  // namespace
}  // namespace scanjit::analysis
