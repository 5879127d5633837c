#include "engine/backend/cuda/cost.hpp"
namespace scanjit::engine {
CostModel cost_on_cuda(const Bound&, const Variant&, const Form&, const runtime::cuda::Device&) {
  return [](const Workload&) { return Cost{}; };
}
}  // namespace scanjit::engine
