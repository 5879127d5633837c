// A module that is loaded and ready to run jobs on one device.
#pragma once

#include <memory>

#include "engine/codegen/generate.hpp"
#include "engine/launch/job.hpp"
#include "runtime/cuda/device.hpp"
#include "runtime/cuda/module.hpp"
#include "runtime/cuda/stream.hpp"
#include "runtime/host/module.hpp"
#include "runtime/host/workers.hpp"

namespace scanjit::engine {

/// A run that has been started.
struct Flight {
  kernel::Report report{};                                        ///< Of a CPU run, which is over.
  std::shared_ptr<const runtime::cuda::Completion> completion{};  ///< Of a GPU run.

  [[nodiscard]] kernel::Report wait() const {
    if (!completion) return report;
    completion->wait();
    return *static_cast<const kernel::Report*>(completion->mailbox());
  }
};

class Executable {
 public:
  virtual ~Executable() = default;
  [[nodiscard]] virtual Flight run(const Job& job) const = 0;
};

/// `code` and `workers` must outlive the result.
std::unique_ptr<Executable> load_on_cpu(const Generated& code,
                                        std::shared_ptr<const runtime::host::Module> module,
                                        runtime::host::Workers& workers);

/// One for each of the code's parts.
using CudaModules = std::vector<std::shared_ptr<const runtime::cuda::Module>>;

/// `code` must outlive the result.
std::unique_ptr<Executable> load_on_cuda(const Generated& code, CudaModules modules,
                                         const runtime::cuda::Device& device);

}  // namespace scanjit::engine
