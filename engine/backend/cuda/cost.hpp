// What a GPU's kernels are expected to take.
#pragma once

#include "engine/backend/candidate.hpp"
#include "engine/codegen/layout.hpp"
#include "runtime/cuda/device.hpp"

namespace scanjit::engine {

CostModel cost_on_cuda(const Bound& bound, const Variant& variant, const Form& form,
                       const runtime::cuda::Device& gpu);

}  // namespace scanjit::engine
