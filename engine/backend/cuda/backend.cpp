// Enqueues a job on the caller's CUDA stream.
#include "engine/backend/cuda/backend.hpp"

#include <array>
#include <utility>

#include "engine/backend/cuda/grid.hpp"
#include "engine/core/convert.hpp"

namespace scanjit::engine {
namespace {

namespace cuda = runtime::cuda;

static_assert(sizeof(kernel::Report) <= cuda::Completion::kMailboxBytes);

using Kernels = std::array<cuda::Kernel, kEntryNames.size()>;

// Scratch from wherever a job says, until the work that is enqueued meanwhile has ended.
class Loan {
 public:
  Loan(const Job& job, cuda::Submission& submission, std::size_t bytes)
      : stream_(job.request.stream), bytes_(bytes) {
    if (const auto* buffer = std::get_if<ScratchBuffer>(&job.scratch)) {
      if (buffer->bytes < bytes)
        refuse("scratch", "the scratch buffer has {} bytes, but this run needs {}", buffer->bytes,
               bytes);
      if (cuda::device_holding(buffer->data) != job.device.ordinal())
        refuse("scratch", "the scratch buffer is not on {}", to_string(job.device));
      data_ = buffer->data;
      return;
    }
    if (const auto* given = std::get_if<MemoryResource*>(&job.scratch)) resource_ = *given;
    data_ = resource_ != nullptr ? resource_->allocate(bytes, stream_) : submission.scratch(bytes);
    if (data_ == nullptr)
      throw Error(Error::Kind::System, "out-of-memory", "the memory resource gave no memory");
  }
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  ~Loan() {
    if (resource_ != nullptr) resource_->deallocate(data_, bytes_, stream_);
  }

  [[nodiscard]] void* data() const { return data_; }

 private:
  CUstream_st* stream_;
  std::size_t bytes_;
  MemoryResource* resource_ = nullptr;
  void* data_ = nullptr;
};

// Work on the request's stream.
class CudaExecutor final : public Executor {
 public:
  CudaExecutor(const Generated& code, const Kernels& kernels, const cuda::Device& gpu,
               const Job& job, cuda::Submission& submission)
      : code_(code), kernels_(kernels), gpu_(gpu), job_(job), submission_(submission) {}

  void* allocate(std::size_t bytes) override {
    return loan_.emplace(job_, submission_, bytes).data();
  }

  void copy(void* to, const void* from, std::size_t bytes) override {
    submission_.copy(to, from, bytes);
  }

  void arrange(const Arrangement& arrangement, const Arranged& result, void* work) override {
    arrange_on_cuda(arrangement, result, work, job_.device.ordinal(), job_.request.stream);
  }

  void repeat(const Repetition& repetition, const Arranged& result) override {
    repeat_on_cuda(repetition, result, job_.device.ordinal(), job_.request.stream);
  }

  void permute(const Permutation& permutation) override {
    permute_on_cuda(permutation, job_.device.ordinal(), job_.request.stream);
  }

 private:
  void adapt(kernel::Problem& problem, const Terms& terms) const override {
    adapt_to_gpu(problem, code_, terms, gpu_.multiprocessors);
  }

  void run(std::span<const Call> calls) override {
    const bool overlaps = gpu_.architecture >= cuda::kFirstArchitectureToOverlap;
    std::vector<std::array<const void*, 3>> addresses;
    std::vector<cuda::Launch> launches;
    addresses.reserve(calls.size());
    launches.reserve(calls.size());
    for (const Call& call : calls) {
      const auto [blocks, threads, shared_bytes] = grid_for(code_, call, gpu_.multiprocessors);
      addresses.push_back({&call.problem, call.views->data(), call.uniforms});
      launches.push_back({kernels_[static_cast<std::size_t>(call.entry)], blocks, threads,
                          shared_bytes, addresses.back(), overlaps && !launches.empty()});
    }
    // A run that is given its scratch allocates nothing, so it makes no graph. Nor would one pay
    // for one launch.
    if (launches.size() == 1 || std::holds_alternative<ScratchBuffer>(job_.scratch)) {
      for (const cuda::Launch& launch : launches) submission_.launch(launch);
    } else {
      submission_.launch_all(launches);
    }
  }

  const Generated& code_;
  const Kernels& kernels_;
  const cuda::Device& gpu_;
  const Job& job_;
  cuda::Submission& submission_;
  std::optional<Loan> loan_;
};

class CudaExecutable final : public Executable {
 public:
  CudaExecutable(const Generated& code, Modules<cuda::Module> modules, cuda::Device gpu)
      : code_(code),
        modules_(std::make_shared<Modules<cuda::Module>>(std::move(modules))),
        gpu_(std::move(gpu)) {
    for (std::size_t part = 0; part < code.parts.size(); ++part) {
      for (const Entry entry : code.parts[part].entries) {
        kernels_[static_cast<std::size_t>(entry)] =
            (*modules_)[part]->kernel(name_of(entry), gpu_.ordinal, shared_bytes(code, entry));
      }
    }
  }

  [[nodiscard]] PendingRun run(const Job& job, const Terms& terms) const override {
    cuda::Submission submission(gpu_.ordinal, job.request.stream, modules_);
    PendingRun run{.completion = submission.completion()};
    CudaExecutor(code_, kernels_, gpu_, job, submission)
        .execute(code_, job, terms, static_cast<kernel::Report*>(run.completion->mailbox()));
    return run;
  }

 private:
  const Generated& code_;
  std::shared_ptr<const Modules<cuda::Module>> modules_;
  cuda::Device gpu_;
  Kernels kernels_{};
};

Batch<Modules<cuda::Module>> modules_of(Codes codes, runtime::ModuleCache& cache,
                                        int architecture) {
  return fetch_modules<cuda::Module>(
      codes, [&](const runtime::Unit& unit) { return cache.for_cuda(unit, architecture); });
}

}  // namespace

std::shared_ptr<void> CudaBackend::borrow(Job& job, std::size_t bytes) const {
  struct Held {
    Held(const Job& job, std::size_t bytes)
        : submission(job.device.ordinal(), job.request.stream, nullptr),
          loan(job, submission, bytes) {}

    cuda::Submission submission;
    Loan loan;
  };
  const auto held = std::make_shared<Held>(job, bytes);
  if (auto* buffer = std::get_if<ScratchBuffer>(&job.scratch))
    *buffer = {static_cast<char*>(buffer->data) + bytes, buffer->bytes - bytes};
  return {held, held->loan.data()};
}

runtime::Origin CudaBackend::fetch(Codes codes) const {
  return modules_of(codes, cache_, gpu_.architecture).origin;
}

Batch<std::unique_ptr<Executable>> CudaBackend::load(Codes codes) const {
  const auto [modules, origin] = modules_of(codes, cache_, gpu_.architecture);
  Batch<std::unique_ptr<Executable>> loaded{.origin = origin};
  for (std::size_t i = 0; i < codes.size(); ++i)
    loaded.each.push_back(std::make_unique<CudaExecutable>(*codes[i], modules[i], gpu_));
  return loaded;
}

}  // namespace scanjit::engine
