// What the CPU's kernels are expected to take.
#pragma once

#include <cstdint>

#include "engine/backend/candidate.hpp"
#include "engine/codegen/layout.hpp"

namespace scanjit::engine {

/// The threads that are worth waking for so many rows.
int useful_threads(std::int64_t rows);

/// Enough rows to hide the cost of a checkpoint, and few enough to take about a millisecond at
/// most.
std::int64_t rows_between_checkpoints(const Bound& bound);

CostModel cost_on_cpu(const Bound& bound, const Variant& variant, const Form& form);

}  // namespace scanjit::engine
