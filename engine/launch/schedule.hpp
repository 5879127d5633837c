// Which GPU kernels a run launches, in what order and with what grids.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "engine/codegen/generate.hpp"
#include "engine/launch/job.hpp"

namespace scanjit::engine {

/// The kernels of `templates/cuda/kernels.cuh`.
enum class Entry : std::uint8_t { Prepare, Validate, Scan, Repair, Serial };
inline constexpr std::array kEntryNames = {"prepare", "validate", "scan", "repair", "serial"};

struct Step {
  Entry entry;
  unsigned blocks;
  unsigned threads = kernel::kHelperThreads;
  int shared_bytes = 0;
};

/// The kernels that a module has.
std::vector<Entry> entries_of(const Generated& code);

std::vector<Step> schedule(const Generated& code, const Job& job, std::int64_t tiles,
                           int multiprocessors);

}  // namespace scanjit::engine
