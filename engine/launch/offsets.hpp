// A request's segments, as the offsets that kernels read.
#pragma once

#include "engine/launch/job.hpp"

namespace scanjit::engine {

/// Fills in the segments of a job whose device and rows are known. Reads no data.
void bind_segments(const Segments& segments, Job& job);

/// Refuses bad offsets in host memory, naming the first.
void validate_host_offsets(const Job& job);

/// Throws the `Error` for offsets that a GPU found bad.
[[noreturn]] void refuse_device_offsets(std::int64_t rows);

}  // namespace scanjit::engine
