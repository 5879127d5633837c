// Enqueues a job on the caller's CUDA stream.
#include <array>
#include <utility>

#include "engine/launch/executable.hpp"
#include "engine/launch/schedule.hpp"
#include "engine/launch/scratch.hpp"

namespace scanjit::engine {
namespace {

namespace cuda = runtime::cuda;

static_assert(sizeof(kernel::Report) <= cuda::Completion::kMailboxBytes);

class CudaExecutable final : public Executable {
 public:
  CudaExecutable(const Generated& code, CudaModules modules, cuda::Device device)
      : code_(code),
        modules_(std::make_shared<CudaModules>(std::move(modules))),
        device_(std::move(device)) {
    for (std::size_t part = 0; part < code.parts.size(); ++part) {
      for (const Entry entry : code.parts[part].entries) {
        kernels_[static_cast<std::size_t>(entry)] = (*modules_)[part]->kernel(
            name_of(entry), device_.ordinal, entry == Entry::Scan ? code.shared_bytes : 0);
      }
    }
  }

  [[nodiscard]] Flight run(const Job& job) const override {
    cuda::Submission submission(device_.ordinal, job.stream, modules_);
    Flight flight{.completion = submission.completion()};
    const Allocator allocator{
        .allocate = [&](std::size_t bytes) { return submission.scratch(bytes); },
        .copy = [&](void* to, const void* from,
                    std::size_t bytes) { submission.copy(to, from, bytes); }};
    const Arguments arguments = make_arguments(
        code_, job, static_cast<kernel::Report*>(flight.completion->mailbox()), allocator);
    const std::array<const void*, 3> addresses{&arguments.problem, arguments.views.data(),
                                               arguments.uniforms.data()};
    for (const Step& step :
         schedule(code_, job, arguments.problem.tiles, device_.multiprocessors)) {
      submission.launch({kernels_[static_cast<std::size_t>(step.entry)], step.blocks, step.threads,
                         step.shared_bytes, addresses});
    }
    return flight;
  }

 private:
  const Generated& code_;
  std::shared_ptr<const CudaModules> modules_;
  cuda::Device device_;
  std::array<cuda::Kernel, kEntryNames.size()> kernels_{};
};

}  // namespace

std::unique_ptr<Executable> load_on_cuda(const Generated& code, CudaModules modules,
                                         const cuda::Device& device) {
  return std::make_unique<CudaExecutable>(code, std::move(modules), device);
}

}  // namespace scanjit::engine
