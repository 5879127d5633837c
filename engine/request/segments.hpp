// A request's segments, as the offsets and the placement that kernels read.
#pragma once

#include "engine/request/columns.hpp"
#include "engine/request/lines.hpp"

namespace scanjit::engine {

/// Fills in a job's device, rows and segments, once `checker` has seen its other columns.
void bind_segments(bool keeps, ColumnChecker& checker, LineBinder* lines, Job& job);

/// A dense column of 32- or 64-bit integers, as kernels read offsets.
kernel::Segments as_offsets(Column column);

}  // namespace scanjit::engine
