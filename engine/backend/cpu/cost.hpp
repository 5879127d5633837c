// What the CPU's kernels are expected to take.
#pragma once

#include <cstdint>

#include "engine/backend/candidate.hpp"
#include "engine/codegen/layout.hpp"

namespace scanjit::engine {

/// The threads that are worth waking for so many rows.
int useful_threads(std::int64_t rows);

CostModel cost_on_cpu(const Bound& bound, const Variant& variant, const Form& form);

}  // namespace scanjit::engine
