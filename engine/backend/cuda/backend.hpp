// An NVIDIA GPU, as a back end.
#pragma once

#include "engine/backend/backend.hpp"
#include "runtime/cuda/device.hpp"

namespace scanjit::engine {

class CudaBackend : public Backend {
 public:
  /// Only `load` needs `gpu` to be in this machine. `cache` must outlive it.
  CudaBackend(runtime::ModuleCache& cache, runtime::cuda::Device gpu)
      : cache_(cache), gpu_(std::move(gpu)) {}

  [[nodiscard]] Device device() const override { return Device::cuda(gpu_.ordinal); }
  [[nodiscard]] int threads() const override { return 1; }
  [[nodiscard]] std::vector<Candidate> offer(const analysis::Plan& plan,
                                             const Form& form) const override;
  [[nodiscard]] Generated generate(const Bound& bound, const Variant& variant) const override;
  [[nodiscard]] std::shared_ptr<void> borrow(Job& job, std::size_t bytes) const override;
  [[nodiscard]] runtime::Origin fetch(Codes codes) const override;
  [[nodiscard]] Batch<std::unique_ptr<Executable>> load(Codes codes) const override;

 private:
  runtime::ModuleCache& cache_;
  runtime::cuda::Device gpu_;
};

}  // namespace scanjit::engine
