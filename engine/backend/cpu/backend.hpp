// The host's own processor, as a back end.
#pragma once

#include "engine/backend/backend.hpp"
#include "runtime/host/clang.hpp"
#include "runtime/host/workers.hpp"

namespace scanjit::engine {

class CpuBackend final : public Backend {
 public:
  /// All must outlive it, and whatever it loads. `fetch` compiles for `target`.
  CpuBackend(runtime::ModuleCache& cache, runtime::host::Workers& workers,
             std::string_view target = runtime::host::kThisCpu)
      : cache_(cache), workers_(workers), target_(target) {}

  [[nodiscard]] Device device() const override { return Device::cpu(); }
  [[nodiscard]] int threads() const override { return workers_.threads(); }
  [[nodiscard]] bool is_portable() const override { return target_ != runtime::host::kThisCpu; }
  [[nodiscard]] std::vector<Candidate> offer(const analysis::Plan& plan,
                                             const Form& form) const override;
  [[nodiscard]] Generated generate(const Bound& bound, const Variant& variant) const override;
  [[nodiscard]] runtime::Origin fetch(Codes codes) const override;
  [[nodiscard]] Batch<std::unique_ptr<Executable>> load(Codes codes) const override;

 private:
  runtime::ModuleCache& cache_;
  runtime::host::Workers& workers_;
  std::string_view target_;
};

}  // namespace scanjit::engine
