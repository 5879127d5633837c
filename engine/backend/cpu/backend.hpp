// The host's own processor, as a back end.
#pragma once

#include "engine/backend/backend.hpp"
#include "runtime/host/workers.hpp"

namespace scanjit::engine {

class CpuBackend final : public Backend {
 public:
  /// Both must outlive it, and whatever it loads.
  CpuBackend(runtime::ModuleCache& cache, runtime::host::Workers& workers)
      : cache_(cache), workers_(workers) {}

  [[nodiscard]] Device device() const override { return Device::cpu(); }
  [[nodiscard]] int threads() const override { return workers_.threads(); }
  [[nodiscard]] std::vector<Candidate> offer(const analysis::Plan& plan,
                                             const Form& form) const override;
  [[nodiscard]] Generated generate(const Bound& bound, const Variant& variant) const override;
  [[nodiscard]] runtime::Origin fetch(Codes codes) const override;
  [[nodiscard]] Batch<std::unique_ptr<Executable>> load(Codes codes) const override;

 private:
  runtime::ModuleCache& cache_;
  runtime::host::Workers& workers_;
};

}  // namespace scanjit::engine
