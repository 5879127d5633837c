// The choice as a table, over candidates with made-up costs.
#include "engine/dispatch/choose.hpp"

#include "tests/support/catch.hpp"

namespace scanjit::engine {
namespace {

constexpr std::int64_t kRows = 1'000'000;

// In nanoseconds a row.
Candidate costing(std::string_view name, Strategy strategy, double work, double on_one_thread) {
  return {.name = name,
          .strategy = strategy,
          .cost =
              [=](const Workload& workload) {
                return Cost{0, work * static_cast<double>(workload.rows), on_one_thread, 64};
              },
          .takes_loop = strategy != Strategy::Serial};
}

Candidate scan(double work, bool rounds = false) {
  Candidate candidate = costing("scan", Strategy::Scan, work, 0);
  candidate.rounds = rounds;
  return candidate;
}

Candidate speculation(double work) {
  return costing("speculation", Strategy::Speculative, work, 0.9);
}

Candidate loop(double on_one_thread = 1) {
  return costing("loop", Strategy::Serial, 1, on_one_thread);
}

Candidate changed(Candidate candidate, auto change) {
  change(candidate);
  return candidate;
}

constexpr Workload kOne{kRows, 1, kRows};
constexpr Workload kShort{kRows, kRows / 100, 200};
constexpr Workload kShortUnseen{kRows, kRows / 100, 200, false};

struct Row {
  const char* what;
  std::vector<Candidate> candidates;
  Conditions conditions;
  Workload workload;
  std::string_view winner;  // Empty if there is none.
  std::int64_t loop_limit = 0;
};

TEST_CASE("the cheapest candidate that is allowed wins") {
  const Candidate small =
      changed(scan(0.5), [](Candidate& each) { each.name = "small", each.most_rows = 1000; });
  const Candidate alone = changed(scan(3), [](Candidate& each) { each.takes_loop = false; });
  const Candidate reluctant =
      changed(speculation(0.1), [](Candidate& each) { each.on_request = true; });
  const Conditions many{.threads = 16};
  const Conditions floats{.threads = 1, .kernels_differ = true};
  const Conditions many_floats{.threads = 16, .kernels_differ = true};
  const std::vector<Row> table{
      {"a cheap scan", {scan(0.5), loop()}, {}, kShort, "scan"},
      {"a costly scan", {scan(3), loop()}, {}, kShort, "loop"},
      {"a tie", {scan(1.01), loop()}, {}, kShort, "scan"},
      {"threads share short segments too", {scan(3), loop()}, many, kShort, "loop"},
      {"one thread and one segment", {scan(3), loop()}, {}, kOne, "loop"},
      {"many threads and one segment", {scan(3), loop()}, many, kOne, "scan"},
      {"floats on one thread choose as on several", {scan(2), loop()}, floats, kOne, "scan"},
      {"and so they do on many", {scan(3), loop()}, many_floats, kOne, "loop"},
      {"a few long segments would leave threads idle",
       {scan(1.25), loop()},
       floats,
       {kRows, 4, kRows / 4},
       "scan"},
      {"a guess is no match for a scan", {scan(3), speculation(1), loop()}, many, kOne, "scan"},
      {"but it beats the loop", {speculation(2), loop()}, many, kOne, "speculation"},
      {"exact", {scan(0.5, true), loop()}, {.exact = true}, kShort, "loop"},
      {"a forced strategy", {scan(9), loop()}, {Strategy::Scan}, kShort, "scan"},
      {"a forced strategy that is not on offer", {loop()}, {Strategy::Scan}, kShort, ""},
      {"few rows", {small, scan(0.5)}, {}, {1000, 1, 1000}, "small"},
      {"too many rows", {small, scan(0.5)}, {}, {1001, 1, 1001}, "scan"},
      {"only on request", {reluctant, loop()}, {}, kShort, "loop"},
      {"requested", {reluctant, loop()}, {Strategy::Speculative}, kShort, "speculation"},
      {"the device has the last word", {scan(3), loop(100)}, {}, kShortUnseen, "scan", 15'000},
      {"unless the loop loses anyway", {scan(0.5), loop(100)}, {}, kShortUnseen, "scan"},
      {"or no kernel can take it along", {alone, loop(100)}, {}, kShortUnseen, "scan"},
      {"or it is all that there is", {loop(100)}, {}, kShortUnseen, "loop"},
      {"or it was asked for", {scan(3), loop(100)}, {Strategy::Serial}, kShortUnseen, "loop"},
  };
  for (const auto& [what, candidates, conditions, workload, winner, loop_limit] : table) {
    INFO(what);
    const std::optional<Choice> choice = choose(candidates, conditions, workload);
    CHECK((choice ? choice->candidate->name : "") == winner);
    if (!choice) continue;
    CHECK(choice->terms.loop_limit == loop_limit);
    CHECK((choice->loop != nullptr) == (loop_limit > 0));
    CHECK(choice->terms.may_give_up == (conditions.strategy == Strategy::Auto));
  }
}

TEST_CASE("a choice names its rival") {
  const std::vector candidates{scan(3), speculation(2), loop()};
  const Reason reason = choose(candidates, {}, kShort).value().reason;
  CHECK(reason.kind == Reason::Kind::Cheapest);
  CHECK(reason.rival->name == "speculation");
  CHECK(reason.ratio == 2);
}

TEST_CASE("only candidates that can win contend") {
  const auto names = [](const std::vector<Candidate>& candidates) {
    std::string joined;
    for (const Candidate& each : contenders(candidates, {}, true)) (joined += each.name) += ' ';
    return joined;
  };
  CHECK(names({scan(0.5), speculation(2), loop()}) == "scan ");
  CHECK(names({scan(3), speculation(4), loop()}) == "scan loop ");
}

}  // namespace
}  // namespace scanjit::engine
