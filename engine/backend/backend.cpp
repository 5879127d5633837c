// The transforms that each kernel's plan goes through.
#include "engine/backend/backend.hpp"

#include "analysis/transforms/speculate.hpp"

namespace scanjit::engine {

Bound bind_for(const analysis::Plan& plan, Kernel kernel, const Signature& signature) {
  return analysis::bind(kernel == Kernel::Speculate ? analysis::speculate(plan) : plan, signature);
}

}  // namespace scanjit::engine
