// Nothing here may depend on where offsets are, or on how much room a caller leaves for segments.
#include "engine/dispatch/workload.hpp"

#include <algorithm>

namespace scanjit::engine {
namespace {

// Keys on a GPU do not tell the host how many segments there are.
constexpr std::int64_t kUsualLength = 256;

std::int64_t segments_of(const Job& job) {
  using enum Segments::Form;
  const auto form = job.arrangement ? job.arrangement->form : Whole;
  const bool counted = form != Heads && form != Runs && form != Groups;
  return std::max<std::int64_t>(counted ? job.segments.count : job.rows / kUsualLength, 1);
}

}  // namespace

Workload workload_of(const Job& job, bool longest_is_seen) {
  const std::int64_t segments = segments_of(job);
  const std::int64_t guess = 2 * kernel::divide_up(job.rows, segments);
  const std::int64_t longest = job.form.regular  ? job.segments.length
                               : longest_is_seen ? job.longest.value_or(guess)
                                                 : guess;
  return {.rows = job.rows * job.lines(),
          .segments = segments * job.lines(),
          .longest = std::min(longest, job.rows),
          .longest_is_seen = longest_is_seen,
          .neighbours = std::max<std::int64_t>(job.placement.lines.sizes[0], 1),
          .lines = job.lines()};
}

}  // namespace scanjit::engine
