// Reads a CPU job's keys or flags before a kernel is chosen, which a GPU could only do by waiting.
// The run then needs scratch memory for the segments that there are, not for all there could be,
// and groups whose rows already lie together need no index.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "engine/request/job.hpp"
#include "runtime/host/workers.hpp"

namespace scanjit::engine {

/// What a restated job points to.
struct RestatedKeys {
  std::vector<std::int64_t> offsets{};
  std::vector<std::uint32_t> ids{};
};

/// Restates heads, runs and groups as offsets, or failing that as ids where their numbers matter.
[[nodiscard]] RestatedKeys restate_keys(Job& job, bool keeps, runtime::host::Workers& workers);

/// The job as `restate_keys` would leave it if its groups lay together, but for its offsets. None
/// if that can make no difference to the code that it needs.
std::optional<Job> if_groups_lie_together(const Job& job);

}  // namespace scanjit::engine
