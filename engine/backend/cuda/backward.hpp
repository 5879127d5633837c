// The GPU's kernel for a backward pass.
#pragma once

#include "engine/backend/candidate.hpp"
#include "engine/codegen/generate.hpp"
#include "runtime/cuda/device.hpp"

namespace scanjit::engine {

/// Adds nodes to the operator's graph.
Candidate backward_candidate(const analysis::Plan& plan, const Form& form,
                             const runtime::cuda::Device& gpu);

Instance backward_instance(const Generated& code);

}  // namespace scanjit::engine
