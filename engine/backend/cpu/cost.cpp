#include "engine/backend/cpu/cost.hpp"
namespace scanjit::engine {
int useful_threads(std::int64_t rows) {
  return static_cast<int>(std::clamp<std::int64_t>(rows >> 16, 1, 1 << 16));
}
CostModel cost_on_cpu(const Bound&, const Variant&, const Form&) {
  return [](const Workload&) { return Cost{}; };
}
}  // namespace scanjit::engine
