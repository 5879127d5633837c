// The GPU's back end with its kernels compiled for the CPU and run on fibers. The candidates, the
// choice, the schedule and the grids are the real ones. Where there is a toolkit, NVRTC also builds
// real kernels for large runs.
#include "tests/engine/backend.hpp"

#include <cstdlib>
#include <cstring>
#include <map>
#include <memory>

#include "analysis/frontend/frontend.hpp"
#include "engine/backend/cuda/backend.hpp"
#include "engine/backend/cuda/grid.hpp"
#include "engine/backend/cuda/tuning.hpp"
#include "engine/dispatch/pipeline.hpp"
#include "tests/engine/fibers/grid.hpp"

namespace scanjit::test {

std::span<const std::pair<std::string_view, std::string_view>> fiber_headers();

namespace {

using engine::Generated;
using Kernel = void(const void*, const void*, const void*);

runtime::ModuleCache& cache() {
  static runtime::ModuleCache cache(runtime::CacheSettings::from_environment());
  return cache;
}

// NVRTC would take most of the tests' time, so it builds one variant in eight unless told
// otherwise.
bool is_for_nvrtc(const Generated& code) {
  if (inspect_machine().nvrtc_version.empty()) return false;
  return std::getenv("SCANJIT_TEST_EVERY_KERNEL") != nullptr ||
         std::hash<std::string>{}(code.parts.front().unit.source) % 8 == 0;
}

runtime::Unit on_fibers(runtime::Unit unit) {
  for (const auto& [name, text] : fiber_headers()) {
    if (name.ends_with("intrinsics.cuh")) {
      std::ranges::find(unit.headers, "templates/cuda/intrinsics.cuh", &runtime::Header::name)
          ->text = text;
    } else {
      unit.headers.push_back({name, text});
    }
  }
  return unit;
}

class FiberExecutor final : public engine::HostExecutor {
 public:
  FiberExecutor(const Generated& code, const std::map<engine::Entry, Kernel*>& kernels,
                std::uint32_t& seed)
      : code_(code), kernels_(kernels), seed_(seed) {}

  // No kernel may count on what scratch memory holds.
  void* allocate(std::size_t bytes) override {
    return std::memset(HostExecutor::allocate(bytes), -1, bytes);
  }

  // The host's arrangement, in the terms of a GPU's.
  void arrange(const engine::Arrangement& arrangement, const engine::Arranged& result,
               void* work) override {
    if (code_.variant.access.placement != engine::Placement::Sorted)
      return HostExecutor::arrange(arrangement, result, work);
    index_.resize(arrangement.rows);
    HostExecutor::arrange(arrangement, {result.offsets, index_.data(), result.verdict}, work);
    result.verdict->packed = std::ranges::is_sorted(index_);
  }

  void permute(const engine::Permutation& permutation) override {
    const auto& [column, sorted, bytes, arrangement, work, verdict, returns] = permutation;
    if (verdict->packed || verdict->fault != kernel::Fault::None) return;
    for (std::int64_t place = 0; place < arrangement->rows; ++place) {
      char* own = static_cast<char*>(column.data) + index_[place] * column.stride * bytes;
      char* copy = static_cast<char*>(sorted) + place * bytes;
      std::memcpy(returns ? own : copy, returns ? copy : own, bytes);
    }
  }

 private:
  void adapt(kernel::Problem& problem, const engine::Terms& terms) const override {
    engine::adapt_to_gpu(problem, code_, terms, 1);
  }

  void run(std::span<const engine::Call> calls) override {
    for (const engine::Call& call : calls) {
      const auto [blocks, threads, shared_bytes] = engine::grid_for(code_, call, 1);
      run_grid(blocks, threads, shared_bytes, shared_bytes > 0 ? ++seed_ : seed_,
               [&] { kernels_.at(call.entry)(&call.problem, call.views->data(), call.uniforms); });
    }
  }

  const Generated& code_;
  const std::map<engine::Entry, Kernel*>& kernels_;
  std::uint32_t& seed_;
  std::vector<std::int64_t> index_;  // Of sorted groups.
};

class FiberExecutable final : public engine::Executable {
 public:
  explicit FiberExecutable(const Generated& code) : code_(code) {
    for (const auto& [unit, entries] : code.parts) {
      const auto& module = modules_.emplace_back(cache().for_host(on_fibers(unit)).module);
      module->function<void(const Hooks&)>("attach")(fiber_hooks());
      for (const engine::Entry entry : entries)
        kernels_[entry] = module->function<Kernel>(name_of(entry));
    }
  }

  [[nodiscard]] engine::PendingRun run(const engine::Job& job,
                                       const engine::Terms& terms) const override {
    engine::PendingRun run;
    FiberExecutor(code_, kernels_, seed_).execute(code_, job, terms, &run.report);
    return run;
  }

 private:
  const Generated& code_;
  engine::Modules<runtime::host::Module> modules_;
  std::map<engine::Entry, Kernel*> kernels_;
  mutable std::uint32_t seed_ = 0;
};

// Fibers are slow, so large tiles shrink. The tiles of small runs stay as they are.
class FiberBackend final : public engine::CudaBackend {
 public:
  FiberBackend() : CudaBackend(cache(), {.architecture = 90, .multiprocessors = 1}) {}

  [[nodiscard]] std::vector<engine::Candidate> offer(const analysis::Plan& plan,
                                                     const engine::Form& form) const override {
    std::vector<engine::Candidate> candidates = CudaBackend::offer(plan, form);
    for (engine::Candidate& candidate : candidates) {
      if (candidate.most_rows == engine::kSmallRows) candidate.most_rows = few_rows();
    }
    return candidates;
  }

  [[nodiscard]] Generated generate(const engine::Bound& bound,
                                   const engine::Variant& real) const override {
    Generated code = CudaBackend::generate(bound, real);
    if (real.small) return code;
    const Generated* codes[] = {&code};
    if (is_for_nvrtc(code)) static_cast<void>(fetch(codes));
    if (real.is_loop()) return code;

    engine::Variant shrunk = real;
    if (real.tile.tiles_per_block == 1) shrunk.tile.chunks = 64;
    shrunk.tile.batches = 3;
    return CudaBackend::generate(bound, shrunk);
  }

  [[nodiscard]] std::shared_ptr<void> borrow(engine::Job& job, std::size_t bytes) const override {
    return Backend::borrow(job, bytes);  // NOLINT(bugprone-parent-virtual-call)
  }

  [[nodiscard]] engine::Batch<std::unique_ptr<engine::Executable>> load(
      engine::Codes codes) const override {
    engine::Batch<std::unique_ptr<engine::Executable>> loaded;
    for (const Generated* code : codes)
      loaded.each.push_back(std::make_unique<FiberExecutable>(*code));
    return loaded;
  }
};

}  // namespace

Device device() { return Device::cpu(); }

bool has_gpu_kernels() { return true; }

std::size_t few_rows() { return 8'192; }

std::size_t many_rows() { return 52'003; }

Runners make_runners(std::string_view source, const Options& options) {
  static const FiberBackend backend;
  const auto pipeline =
      std::make_shared<engine::Pipeline>(analysis::make_plan(analysis::lower(source)), options);
  const auto start = [pipeline](engine::Job job) -> Outcome {
    job.host_bounds = false;  // Here host memory is the device's, so the kernels validate.
    job.sort_groups();
    if (job.window) job.window->shallow = true;
    const engine::Dispatched run = pipeline->run(backend, job);
    const kernel::Report report = run.wait();
    return {run.stats(),
            static_cast<std::size_t>(pipeline->op().keep ? report.kept : report.segments),
            static_cast<std::size_t>(report.segments)};
  };
  return {[=](const Request& request) { return start(engine::make_job(pipeline->op(), request)); },
          [=](const Request& request, const Gradients& gradients) {
            return start(engine::make_backward_job(pipeline->op(), request, gradients));
          },
          [=](Request request) {
            request.snapshots.emplace();
            return pipeline->snapshot_bytes(engine::make_job(pipeline->op(), request));
          }};
}

}  // namespace scanjit::test
