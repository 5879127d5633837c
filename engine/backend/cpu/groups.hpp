// The host's part in the loop over shuffled groups. It numbers a slab of rows at a time, so their
// keys are read only once and their numbers never leave the cache.
#pragma once

#include <cstddef>
#include <functional>

#include "engine/request/job.hpp"
#include "runtime/host/workers.hpp"

namespace scanjit::engine {

/// Calls the kernel on so many threads, with the room that holds the groups' states.
using SlabRunner = std::function<void(const kernel::Problem&, int threads, void* groups)>;

/// `threads` are those that would pay. Throws `Error` for an id that is out of range, before it
/// runs a row.
void run_groups(const Job& job, kernel::Problem problem, std::size_t group_bytes, int threads,
                runtime::host::Workers& workers, const SlabRunner& run);

}  // namespace scanjit::engine
