// The schedule depends on counts alone, so nothing waits for the device to decide it.
#include "engine/launch/schedule.hpp"

#include <algorithm>

namespace scanjit::engine {

std::vector<Step> schedule(const Generated& code, const Job& job, std::int64_t tiles,
                           int multiprocessors) {
  const auto blocks_for = [&](std::int64_t items, int per_multiprocessor) {
    const auto blocks = kernel::divide_up<std::int64_t>(items, kernel::kHelperThreads);
    return static_cast<unsigned>(
        std::clamp<std::int64_t>(blocks, 1, std::int64_t{per_multiprocessor} * multiprocessors));
  };
  const bool scans = code.variant.kernel == Variant::Kernel::Scan;

  std::vector<Step> steps{{Entry::Prepare, blocks_for(tiles, 16)}};
  // A scan validates offsets as it goes, which is too late if it is overwriting its input.
  const bool unchecked = job.segments.offsets != nullptr && job.host_offset_bytes == 0;
  if (unchecked && (!scans || tiles == 0 || !job.overlaps.empty())) {
    steps.push_back({Entry::Validate, blocks_for(job.segments.count, 16)});
  }
  if (!scans) {
    steps.push_back({Entry::Serial, blocks_for(job.segments.count, 1024)});
  } else if (tiles > 0) {
    steps.push_back({Entry::Scan, static_cast<unsigned>(tiles),
                     static_cast<unsigned>(code.tile.chunks), code.shared_bytes});
    if (code.checked) steps.push_back({Entry::Repair, blocks_for(tiles * code.tile.chunks, 4)});
  }
  return steps;
}

}  // namespace scanjit::engine
