// Lean plans against the operators that they came from, in the interpreter.
#include "analysis/transforms/lean.hpp"

#include <fmt/format.h>

#include <array>

#include "analysis/facts/timetable.hpp"
#include "analysis/ir/traverse.hpp"
#include "tests/analysis/support/laws.hpp"
#include "tests/support/catch.hpp"

namespace scanjit::test {
namespace {

using namespace analysis;
using namespace ir;

Rows random_rows(const Operator& op, std::size_t count) {
  Random random(count);
  return make_rows(op, count, [&](auto, auto) { return std::floor(uniform(random, 1, 1000)); });
}

// Before the first row, a lagged column holds junk.
Rows with_lags(const Operator& op, Rows rows) {
  for (std::ptrdiff_t at = 0; at < std::ssize(rows); ++at) {
    for (const auto& [column, back] : op.lags)
      rows[at].push_back(at >= back ? rows[at - back][column] : rows.back()[column]);
  }
  return rows;
}

Rows outputs_of(const Operator& op, const Rows& rows, bool exclusive) {
  const Values parameters = default_parameters(op);
  Rows states = run_loop(op, rows);
  if (exclusive)
    states.insert(states.begin(), Interpreter(op.init)({{Role::Parameter, parameters}}));
  const Interpreter emit(op.emit);
  Rows outputs;
  for (std::size_t at = 0; at < rows.size(); ++at) {
    outputs.push_back(
        emit({{Role::State, states[at]}, {Role::Column, rows[at]}, {Role::Parameter, parameters}}));
  }
  return outputs;
}

// From junk and the clocks, `history` rows make right all that no level carries.
void check_recall(const Plan& plan, const Rows& rows) {
  const Rows loop = run_loop(plan.op, rows);
  const Values parameters = default_parameters(plan.op);
  const Interpreter step(plan.op.step);
  for (int from = 1; from + plan.history < std::ssize(rows); from += 1 + from / 8) {
    Values state;
    for (const Field& field : plan.op.state) state.push_back(Value::of(77).to(field.type));
    for (const Stage& stage : plan.stages) {
      const auto* clock = std::get_if<Clock>(&stage.method);
      if (clock == nullptr) continue;
      const Values values = Interpreter(clock->values)(
          {{Role::Count, Values{Value::of(from)}}, {Role::Parameter, parameters}});
      for (std::size_t i = 0; i < values.size(); ++i) state[stage.variables[i]] = values[i];
    }
    for (int at = from; at < from + plan.history; ++at)
      state = step({{Role::State, state}, {Role::Column, rows[at]}, {Role::Parameter, parameters}});
    for (const Stage& stage : plan.stages) {
      if (stage.level >= 0 || std::holds_alternative<Unread>(stage.method)) continue;
      for (const int variable : stage.variables) {
        INFO(plan.op.state[variable].name << " from row " << from);
        REQUIRE(state[variable] == loop[from + plan.history - 1][variable]);
      }
    }
  }
}

Plan checked_lean(const std::string& source, const Latitude& latitude = {},
                  std::size_t count = 300) {
  INFO(source);
  const Plan plan = plan_of(source);
  Plan lean = lean_plan(plan, latitude);
  const Rows rows = random_rows(plan.op, count);
  const Rows lagged = with_lags(lean.op, rows);
  const bool matches = outputs_of(lean.op, lagged, latitude.exclusive) ==
                       outputs_of(plan.op, rows, latitude.exclusive);
  REQUIRE(matches);
  if (!lean.op.is_large()) check_recall(lean, lagged);
  return lean;
}

struct Cursor {
  const char* members;
  const char* slot;
  const char* advance;
};

constexpr auto kCursors = std::to_array<Cursor>({
    {"int at;", "s.at", "s.at = (s.at + 1) % N;"},
    {"int at;", "s.at", "if (++s.at == N) s.at = 0;"},
    {"int at = 3;", "s.at", "s.at = s.at == 0 ? N - 1 : s.at - 1;"},
    {"long t;", "s.t % N", "++s.t;"},
    {"unsigned t = 5;", "s.t % N", "s.t += 1;"},
    {"unsigned char at;", "s.at", "s.at = (s.at + 7) % N;"},
    {"int t, at;", "s.at", "s.at = ++s.t % N;"},
    {"int size, head;", "(s.head + s.size) % N",
     "if (s.size < N) ++s.size; else s.head = (s.head + 1) % N;"},
});

std::string ring(int size, const Cursor& cursor, const char* value, const char* start = "") {
  return fmt::format(
      "const int N = {0}; struct S {{ int buf[N], sum, last; {1} }}; {5}"
      "void step(S& s, int x, int y) {{ const int slot = {2}; const int value = {4};"
      "  s.sum += value - s.buf[slot]; s.buf[slot] = value; s.last = x; {3} }}"
      "int emit(const S& s) {{ return s.sum * 3 + s.buf[({2}) % N]; }}",
      size, cursor.members, cursor.slot, cursor.advance, value, start);
}

TEST_CASE("a ring of values from the rows is read as a lag, however its cursor is spelled") {
  for (const Cursor& cursor : kCursors) {
    for (const char* value : {"x", "x * y - s.last"}) {
      const Plan lean = checked_lean(ring(40, cursor, value));
      INFO(cursor.advance << " " << value);
      CHECK_FALSE(lean.op.lags.empty());
      CHECK(lean.op.state.size() < 8);
      CHECK(lean.levels == 1);
    }
  }
}

TEST_CASE("a lag honours how a segment starts, and what an exclusive scan shows") {
  const char* start =
      GENERATE("S init() { S s{}; for (int i = 0; i < N; ++i) s.buf[i] = i; return s; }",
               "S first(int x) { S s{}; s.buf[0] = x; s.at = 1; s.buf[9] = 4; return s; }",
               "S first(int x) { S s{}; for (int& each : s.buf) each = x; return s; }");
  for (const bool exclusive : {false, true}) {
    for (const int size : {5, 40}) {
      const Plan lean =
          checked_lean(ring(size, kCursors[0], "x - s.last", start), {.exclusive = exclusive});
      CHECK(lean.op.lags.empty() == (size == 5));
    }
  }
}

TEST_CASE("a ring or a shift register of any length can be scanned") {
  CHECK(checked_lean(ring(1000, kCursors[3], "x"), {}, 1100).obstacle() == nullptr);
  const Plan shifted = checked_lean(
      "struct S { int line[400]; };"
      "void step(S& s, int x) { for (int i = 399; i > 0; --i) s.line[i] = s.line[i - 1]; s.line[0] "
      "= x; }"
      "int emit(const S& s) { return s.line[399] - s.line[99] * s.line[1]; }",
      {}, 500);
  CHECK(shifted.op.lags == std::vector<Lag>{{0, 99}, {0, 399}});
  CHECK(shifted.obstacle() == nullptr);
}

TEST_CASE("a ring stays where a run could tell the difference") {
  const std::string source = ring(40, kCursors[0], "x");
  for (const Latitude latitude :
       {Latitude{.own_start = false}, {.hides_state = false}, {.timed = false}})
    CHECK(checked_lean(source, latitude).op.state.size() == 43);
  const Plan moved = checked_lean(source, {.packed = false});
  CHECK(moved.op.lags.empty());
  CHECK(moved.history >= 40);
}

TEST_CASE("rings that are no lags keep their meaning") {
  checked_lean(ring(40, kCursors[0], "x + s.buf[slot] / 2"));
  checked_lean(ring(6, kCursors[0], "x + s.buf[slot] / 2"));
  checked_lean(ring(40, {"int at;", "s.at", "s.at = (s.at + 2) % N;"}, "x"));
  checked_lean(ring(40, {"int at;", "s.at", "s.at = (s.at + (x > 9)) % N;"}, "x"));
  checked_lean(ring(40, {"unsigned char t;", "s.t % N", "++s.t;"}, "x"), {}, 700);
  checked_lean(ring(40, kCursors[3], "x + s.buf[(s.t - 25) % N] * 0 + s.buf[x % N]"));
}

TEST_CASE("a read that misses while a ring fills still gives what the loop does") {
  const Plan lean = checked_lean(
      "struct S { int buf[8], t, out; };"
      "void step(S& s, int x) { s.buf[s.t % 8] = x; s.out = 0;"
      "  for (int k = 0; k < 8; ++k) s.out = s.out * 3 + s.buf[(s.t - k) % 8]; ++s.t; }"
      "int emit(const S& s) { return s.out; }");
  CHECK(lean.levels == 0);
}

TEST_CASE("counters, cursors and warm-ups need no level") {
  const char* tick = GENERATE("s.n += k;", "if (s.n < k) ++s.n;", "s.n = std::min(s.n + 1, k);",
                              "s.n = 1;", "s.n = (s.n * 5 + 3) % 601;", "if (s.n < 90) s.n += 4;");
  const char* start = GENERATE("", "S first(int x) { return {2, x}; }");
  const int limit = GENERATE(-1, 14);
  const Plan lean =
      checked_lean(fmt::format("int k = {}; struct S {{ int n, sum; }}; {}"
                               "void step(S& s, int x) {{ s.sum += x * s.n * s.n; {} }}",
                               limit, start, tick));
  INFO(tick);
  CHECK(lean.levels <= 1);
}

TEST_CASE("a variable that only the first rows write is no delay") {
  const Plan lean = checked_lean(
      "struct S { int n, held; };"
      "void step(S& s, int x) { if (s.n < 3) s.held = x, ++s.n; }");
  CHECK(lean.has_clocks());
  CHECK(lean.levels == 1);
}

TEST_CASE("a timetable holds far beyond the rows that it tried") {
  const Operator op = plan_of(
                          "struct S { int t; unsigned down; long out; };"
                          "void step(S& s) { s.out = (s.t - 70) % 12 + (--s.down & 7) + (s.t > "
                          "100) + uint8_t(s.t * 3); ++s.t; }")
                          .op;
  Timetable timetable(op);
  const Series* series = timetable.of(op.step[2]);
  REQUIRE(series != nullptr);
  for (const int t : {0, 69, 70, 71, 100, 101, 5'000, 1'000'000'007}) {
    CHECK(series->at(t).as<long>() ==
          (t - 70) % 12 + ((-1U - t) & 7) + (t > 100) + static_cast<std::uint8_t>(t * 3U));
  }
}

TEST_CASE("a chain of stages becomes one map, unless that could fail or round where they do not") {
  const auto levels = [](const std::string& step, const char* type = "double") {
    const Plan lean = checked_lean(
        fmt::format("struct S {{ {0} a, b; }}; void step(S& s, {0} x) {{ {1} }}", type, step));
    CHECK(check_against_loop(lean, random_rows(lean.op, 300)) == 0);
    return lean.levels;
  };
  CHECK(levels("s.a += 0.1 * (x - s.a); s.b += 0.2 * (s.a - s.b);") == 1);
  CHECK(levels("s.a += x; s.b = s.b * 31 + s.a;", "unsigned") == 1);
  CHECK(levels("s.a += (x - s.a) / x; s.b += 0.2 * (s.a - s.b);") == 2);
  CHECK(levels("s.a += x; s.b = std::max(s.b, s.a);", "int") == 2);
}

}  // namespace
}  // namespace scanjit::test
