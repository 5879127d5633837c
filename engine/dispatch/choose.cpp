// The cheapest candidate that is allowed wins. If that is a loop, and only the device can see how
// long the segments are, it is paired with one that is safe whatever they are.
#include "engine/dispatch/choose.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

namespace scanjit::engine {
namespace {

// Where the threads must not change a result, a cost is the geometric mean of those on so many.
// A kernel that shares its work then wins if it has under 2.8 times as much as one that cannot.
constexpr int kFewThreads = 1;
constexpr int kManyThreads = 8;

// Estimates are rough, so it takes this much to displace a candidate that comes earlier.
constexpr double kMargin = 1.03;

struct Estimate {
  const Candidate* candidate = nullptr;
  double time = 0;
};

class Chooser {
 public:
  Chooser(std::span<const Candidate> candidates, const Conditions& conditions)
      : candidates_(candidates), conditions_(conditions) {}

  [[nodiscard]] std::optional<Choice> choose(const Workload& workload) const {
    if (!workload.longest_is_seen && conditions_.strategy == Strategy::Auto) {
      if (const std::optional<Choice> choice = choose_unseen(workload)) return choice;
    }
    const Estimate best = cheapest(workload, [](const Candidate&) { return true; });
    if (best.candidate == nullptr) return std::nullopt;
    const Estimate rival = cheapest(
        workload, [&](const Candidate& each) { return each.strategy != best.candidate->strategy; });
    return choice_of(best, rival);
  }

 private:
  static bool is_loop(const Candidate& candidate) { return candidate.strategy == Strategy::Serial; }

  [[nodiscard]] bool allows(const Candidate& candidate, const Workload& workload) const {
    const bool wanted = conditions_.strategy == Strategy::Auto
                            ? !candidate.on_request
                            : candidate.strategy == conditions_.strategy;
    return wanted && !(conditions_.exact && candidate.rounds) &&
           workload.rows <= candidate.most_rows;
  }

  [[nodiscard]] double time_of(const Candidate& candidate, const Workload& workload) const {
    const Cost cost = candidate.cost(workload);
    const auto on = [&](int threads) {
      threads = std::min(threads, cost.most_threads);
      return cost.fixed + std::max(threads > 1 ? cost.work * cost.when_shared / threads : cost.work,
                                   cost.per_row_of_longest * static_cast<double>(workload.longest));
    };
    return conditions_.kernels_differ ? std::sqrt(on(kFewThreads) * on(kManyThreads))
                                      : on(conditions_.threads);
  }

  [[nodiscard]] Estimate cheapest(const Workload& workload, const auto& accepts) const {
    Estimate best;
    for (const Candidate& candidate : candidates_) {
      if (!allows(candidate, workload) || !accepts(candidate)) continue;
      const double time = time_of(candidate, workload);
      if (best.candidate == nullptr || time * kMargin < best.time) best = {&candidate, time};
    }
    return best;
  }

  [[nodiscard]] Choice choice_of(const Estimate& best, const Estimate& rival) const {
    if (conditions_.strategy != Strategy::Auto)
      return {.candidate = best.candidate, .reason = {Reason::Kind::Asked}};
    Choice choice{.candidate = best.candidate, .terms = {.may_give_up = true}};
    if (rival.candidate != nullptr)
      choice.reason = {Reason::Kind::Cheapest, rival.candidate,
                       rival.time / std::max(best.time, 1.0)};
    return choice;
  }

  // None if there is nothing but loops.
  [[nodiscard]] std::optional<Choice> choose_unseen(const Workload& workload) const {
    Workload worst = workload;
    worst.longest = workload.rows / workload.lines;
    const auto safest = [&](const auto& accepts) {
      Estimate found = cheapest(worst, accepts);
      if (found.candidate != nullptr) found.time = time_of(*found.candidate, workload);
      return found;
    };
    const Estimate safe =
        safest([](const Candidate& each) { return !is_loop(each) || each.suits_any_length; });
    if (safe.candidate == nullptr) return std::nullopt;
    if (is_loop(*safe.candidate)) return choice_of(safe, cheapest(workload, std::not_fn(is_loop)));
    const Estimate loop = cheapest(workload, is_loop);
    const Estimate partner = safest([](const Candidate& each) { return each.takes_loop; });
    if (loop.candidate == nullptr || loop.time * kMargin >= safe.time) return choice_of(safe, loop);
    if (partner.candidate == nullptr) {
      Choice choice = choice_of(safe, loop);
      choice.reason.kind = Reason::Kind::SafeWhenLong;
      return choice;
    }

    // Several long segments in one warp slow each other down, so the loop keeps half in hand.
    const double even = partner.time / loop.candidate->cost(workload).per_row_of_longest;
    const double limit = std::min(even / 2, static_cast<double>(worst.longest));
    return Choice{.candidate = partner.candidate,
                  .terms = {std::max(workload.longest, static_cast<std::int64_t>(limit)), true},
                  .reason = {Reason::Kind::Cheapest, partner.candidate, partner.time / loop.time},
                  .loop = loop.candidate};
  }

  std::span<const Candidate> candidates_;
  Conditions conditions_;
};

}  // namespace

std::optional<Choice> choose(std::span<const Candidate> candidates, const Conditions& conditions,
                             const Workload& workload) {
  return Chooser(candidates, conditions).choose(workload);
}

std::vector<Candidate> contenders(const std::vector<Candidate>& candidates, Conditions conditions,
                                  bool longest_is_seen) {
  std::set<const Candidate*> winners;
  const auto try_with = [&](const Workload& workload) {
    for (const int threads : {1, 4, 64}) {
      conditions.threads = threads;
      const std::optional<Choice> choice = choose(candidates, conditions, workload);
      if (choice) winners.insert(choice->candidate);
      if (choice && choice->terms.loop_limit > 0) winners.insert(choice->loop);
    }
  };
  for (const int row_bits : {4, 9, 13, 17, 22, 32}) {
    const std::int64_t rows = std::int64_t{1} << row_bits;
    for (int length_bits = row_bits; length_bits >= 0; length_bits -= length_bits > 14 ? 4 : 1) {
      const std::int64_t segments = rows >> length_bits;
      const std::int64_t longest = std::min(rows, 2 * rows / segments);
      if (!conditions.has_lines) {
        try_with({rows, segments, longest, longest_is_seen});
        continue;
      }
      for (const std::int64_t lines :
           {segments, std::min<std::int64_t>(segments, 512), std::min<std::int64_t>(segments, 4)})
        try_with({rows, segments, std::min(longest, rows / lines), longest_is_seen, lines, lines});
    }
  }
  std::vector<Candidate> kept;
  for (const Candidate& candidate : candidates) {
    if (winners.contains(&candidate)) kept.push_back(candidate);
  }
  return kept;
}

}  // namespace scanjit::engine
