// One way in which a device can run a job, and what that would cost.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <limits>
#include <string_view>

#include "engine/codegen/variant.hpp"
#include "scanjit/scan.hpp"

namespace scanjit::engine {

/// A job's counts.
struct Workload {
  std::int64_t rows = 0;
  std::int64_t segments = 1;
  std::int64_t longest = 0;     ///< The rows of the longest segment.
  bool longest_is_seen = true;  ///< If not, it is a guess that only the device can check.
  std::int64_t neighbours = 1;  ///< Of an array's lines: those along its innermost other axis,
  std::int64_t lines = 1;       ///< and all. The counts above are over all of them.

  [[nodiscard]] double mean_length() const {
    return std::max(
        1.0, static_cast<double>(rows) / static_cast<double>(std::max<std::int64_t>(segments, 1)));
  }
};

/// In nanoseconds. A run takes `fixed`, and then the longer of its share of `work` and the time
/// that one thread needs for the longest segment.
struct Cost {
  double fixed = 0;
  double work = 0;  ///< On one thread of a CPU, or on a whole GPU.
  double per_row_of_longest = 0;
  int most_threads = 1;    ///< That can share the work,
  double when_shared = 1;  ///< and how many times as much there is if they do.
};

using CostModel = std::function<Cost(const Workload&)>;

struct Candidate {
  std::string_view name{};
  Strategy strategy = Strategy::Serial;
  CostModel cost{};
  bool rounds = false;      ///< Whether its results differ from the loop's by rounding.
  bool on_request = false;  ///< Whether only a request for its strategy can choose it.
  /// Whether it can come with the loop, for the device to choose between them.
  bool takes_loop = false;
  bool suits_any_length = false;  ///< Of a loop: whether it may be the safest on long segments.
  std::int64_t most_rows = std::numeric_limits<std::int64_t>::max();
  Variant variant{};
};

/// What a device may still decide as it runs.
struct Terms {
  /// If no segment is longer than this, the loop runs in place of the kernel. 0 rules that out.
  std::int64_t loop_limit = 0;
  bool may_give_up = false;  ///< Whether the loop may take over from guesses that do not pay.
};

}  // namespace scanjit::engine
