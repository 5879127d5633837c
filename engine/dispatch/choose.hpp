// The one place that decides which kernel runs a job. It looks at counts and costs alone.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "engine/backend/candidate.hpp"

namespace scanjit::engine {

struct Conditions {
  Strategy strategy = Strategy::Auto;
  bool exact = false;
  int threads = 1;
  /// Whether two kernels can differ in any bit, if only of a NaN. The choice then ignores
  /// `threads`.
  bool kernels_differ = false;
  bool has_lines = false;  ///< Whether the run is along an axis of an array.
};

/// Why a candidate won.
struct Reason {
  enum class Kind : std::uint8_t {
    Asked,         ///< Only its strategy was allowed.
    Only,          ///< No other strategy was possible.
    Cheapest,      ///< `rival` was the best of another strategy, at `ratio` times its cost.
    SafeWhenLong,  ///< `rival` would be cheaper only if no segment were long.
  };
  Kind kind = Kind::Only;
  const Candidate* rival = nullptr;
  double ratio = 1;
};

struct Choice {
  const Candidate* candidate = nullptr;
  Terms terms{};
  Reason reason{};
  const Candidate* loop = nullptr;  ///< What runs if no segment is over `terms.loop_limit`.
};

/// None if the conditions rule every candidate out. It points into `candidates`.
std::optional<Choice> choose(std::span<const Candidate> candidates, const Conditions& conditions,
                             const Workload& workload);

/// The candidates that win for some size and shape of a form, on few threads or on many. Choosing
/// among these alone is what lets `prepare` compile all that any later run needs.
std::vector<Candidate> contenders(const std::vector<Candidate>& candidates, Conditions conditions,
                                  bool longest_is_seen);

}  // namespace scanjit::engine
