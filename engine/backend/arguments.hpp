// What one run's kernels are told of its rows, with their scratch memory in a single block.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "engine/backend/executor.hpp"

namespace scanjit::engine {

/// From this mean length on, a GPU's loop gives each segment a lane of its own.
inline constexpr std::int64_t kLeastRowsForLane = 48;

struct Arguments {
  kernel::Problem problem{};
  ViewWords views{};
  std::vector<Permutation> returns{};  ///< These take sorted outputs back to their rows.
};

/// Of each of a kernel's views.
inline std::size_t view_words(const Access& access) { return 2 + access.axes; }

/// For a job of up to `most_rows` of its rows.
std::size_t scratch_bytes(const Generated& code, const Job& job, std::int64_t most_rows);

/// Also arranges the segments, and copies what kernels cannot read where it is: host offsets on
/// a GPU, and inputs that the run would overwrite too early.
Arguments make_arguments(const Generated& code, const Job& job, Executor& executor);

}  // namespace scanjit::engine
