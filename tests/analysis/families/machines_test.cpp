// State machines of every size get the form of map that suits them, and it follows the loop.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/plan/describe.hpp"
#include "tests/analysis/support/laws.hpp"
#include "tests/support/catch.hpp"

namespace scanjit::test {
namespace {

using namespace analysis;
using namespace ir;

std::string table_source(int states, int symbols, const std::function<int(int, int)>& next) {
  std::vector<int> entries;
  for (int at = 0; at < states * symbols; ++at) entries.push_back(next(at / symbols, at % symbols));
  return fmt::format("const uint8_t kNext[{}][{}] = {{{}}};\n", states, symbols,
                     fmt::join(entries, ","));
}

std::string summary_of(const Plan& plan) { return describe(plan, plan.stages.front()).summary; }

void check_on(const Plan& plan, std::string_view letters) {
  if (plan.obstacle() != nullptr) FAIL(plan.obstacle()->reason);
  Random random(4);
  const Rows rows =
      make_rows(plan.op, 800, [&](auto...) { return letters[random() % letters.size()]; });
  CHECK(check_against_loop(plan, rows) == 0);
  // A scan may take its steps from a shortcut, so that has to be the step.
  const Stage& stage = plan.stages.front();
  if (stage.monoid() == nullptr || stage.monoid()->shortcut.empty()) return;
  Operator quick = plan.op;
  for (std::size_t i = 0; i < stage.variables.size(); ++i)
    quick.step[stage.variables[i]] = stage.monoid()->shortcut[i];
  CHECK(run_loop(quick, rows) == run_loop(plan.op, rows));
}

TEST_CASE("a random table is scanned, up to 256 states") {
  const int states = GENERATE(3, 5, 9, 16, 17, 40, 256);
  const bool permutes = GENERATE(false, true);
  const std::string_view column = GENERATE("char", "int");
  CAPTURE(states, permutes, column);
  if (states == 256 && column == "int") return;
  Random random(states);
  // Symbol 0 reaches every state. Symbol 2 swaps two of them, so that nothing is ever forgotten.
  const auto next = [&](int state, int symbol) {
    if (symbol == 0) return (state + 1) % states;
    if (permutes) return symbol == 2 && state < 2 ? 1 - state : state;
    return static_cast<int>(random() % states);
  };
  const Plan plan = plan_of(table_source(states, 3, next) +
                            fmt::format("int step(int s, {} c) {{ return kNext[s][c]; }}", column));
  CHECK(describe(plan, plan.stages.front()).family == "finite");
  check_on(plan, std::string_view("\0\1\2\7\377", 5));
}

TEST_CASE("a machine that its last rows fix is a delay, if any state leads into its table") {
  // The state is the last three symbols, shuffled so that no bits show it.
  const auto next = [](int state, int symbol) { return (state * 10 % 27 * 3 + symbol) * 19 % 27; };
  const std::string table = table_source(27, 3, next);
  const Plan plan = plan_of(table + "int step(int s, int c) { return kNext[s][c]; }");
  CHECK(summary_of(plan) == "follows from the last 4 rows");
  check_on(plan, std::string_view("\0\1\2", 3));

  const Plan sticks = plan_of(table + "int step(int s, int c) { return s < 0 ? s : kNext[s][c]; }");
  CHECK(sticks.history == 0);
  check_on(sticks, std::string_view("\0\1\2", 3));
}

struct Spelling {
  std::string_view summary;
  std::string_view letters;
  std::string_view source;
};

constexpr auto kSpellings = std::to_array<Spelling>({
    {"19 states, of which a map follows 14", "//**\"'\\\nab", R"(
      struct S { int mode; char quote; };
      void step(S& s, char c) {
        if (s.mode == 1) {
          s.mode = c == '*' ? 3 : c == '/' ? 2 : 0;
          if (s.mode != 0) return;
        }
        switch (s.mode) {
          case 0: if (c == '/') s.mode = 1; else if (c == '"' || c == '\'') s = {5, c}; break;
          case 2: if (c == '\n') s.mode = 0; break;
          case 3: if (c == '*') s.mode = 4; break;
          case 4: s.mode = c == '/' ? 0 : c == '*' ? 4 : 3; break;
          case 5: if (c == '\\') s.mode = 6; else if (c == s.quote || c == '\n') s.mode = 0; break;
          default: s.mode = 5;
        }
      })"},
    // No table lists the rows, and the last state is a sink.
    {"23 states, of which a map follows 8", "aaaabc", R"(
      const char kWord[] = "abacabbcacbcabcaabbcca";
      int step(int s, int c) { return s == 22 ? s : c == kWord[s] ? s + 1 : 0; })"},
    {"40 states, of which a map follows 20", "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaab", R"(
      struct S { bool level; short count; };
      void step(S& s, int key) {
        if ((key == 'a') == s.level) s.count = 0;
        else if (++s.count == 20) s = {!s.level, 0};
      })"},
    {"one of 28 tables of 28 states", "ab", R"(
      struct Clock { int hour, quarter; };
      void step(Clock& s, char c) {
        if (c == 'a' || ++s.quarter < 3 + s.hour % 2) return;
        s = {s.hour == 7 ? 0 : s.hour + 1, 0};
      })"},
    // The rows make too many tables to list.
    {"24 states, of which a map follows 24", "\1\2\3\4\5\6\7\10\11\12", R"(
      int step(int s, int a, int b) { return s == 23 ? 0 : (a * s + b) % 3 == 0 ? s + 1 : s; })"},
});

TEST_CASE("a large machine is found however it is spelled") {
  const Spelling spelling = GENERATE(from_range(kSpellings));
  CAPTURE(spelling.source);
  const Plan plan = plan_of(spelling.source);
  CHECK(summary_of(plan) == spelling.summary);
  check_on(plan, spelling.letters);
}

TEST_CASE("arithmetic modulo a small number keeps its own maps") {
  const Plan plan = plan_of("int step(int s, uint8_t c) { return (s * 10 + c) % 97; }");
  CHECK(summary_of(plan) == "over the integers modulo 97");
}

}  // namespace
}  // namespace scanjit::test
