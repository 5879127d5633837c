// What stands behind `Engine` and `Scan`: the back ends, and a plan with its dispatcher.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <tuple>
#include <utility>

#include "engine/backend/cpu/backend.hpp"
#include "engine/backend/cuda/backend.hpp"
#include "engine/core/stopwatch.hpp"
#include "engine/dispatch/pipeline.hpp"
#include "scanjit/engine.hpp"

namespace scanjit {

/// 90 for `sm_90`. None for any name that is not a GPU's.
std::optional<int> gpu_architecture(std::string_view name);

// Without the attribute, a nested class is exported with the class around it.
struct [[gnu::visibility("hidden")]] Engine::Resources {
  Resources(const runtime::CacheSettings& settings, int threads)
      : cache(settings), workers(threads) {}

  /// Throws `Error` if there is no such device.
  const engine::Backend& backend_for(Device device);
  /// For `cpu`, a portable target such as `x86-64-v3`, or any GPU of an architecture such as
  /// `sm_90`.
  const engine::Backend& backend_for(std::string_view architecture);

  runtime::ModuleCache cache;
  runtime::host::Workers workers;

 private:
  const engine::Backend& backend_for(const runtime::cuda::Device& gpu);

  engine::CpuBackend cpu_{cache, workers};
  std::mutex mutex_;
  std::map<std::string_view, engine::CpuBackend> portable_;
  /// By ordinal, architecture and multiprocessors.
  std::map<std::tuple<int, int, int>, engine::CudaBackend> gpus_;
};

class [[gnu::visibility("hidden")]] Scan::Program {
 public:
  Program(std::shared_ptr<Engine::Resources> resources, std::string_view source,
          const Options& options);
  /// For a plan that was made in `parent`'s graph.
  Program(Program& parent, analysis::Plan plan, const engine::Preference& preference)
      : resources_(parent.resources_),
        pipeline_(std::move(plan), preference, parent.dispatcher().mutex()) {}

  /// Another operator, in the engine of `sibling`.
  static Scan beside(const Scan& sibling, std::string_view source, const Options& options) {
    return Scan(std::make_shared<Program>(sibling.program_->resources_, source, options));
  }

  static Program& of(const Scan& scan) { return *scan.program_; }

  [[nodiscard]] const analysis::Operator& op() const { return pipeline_.op(); }
  [[nodiscard]] const Analysis& analysis() const { return analysis_; }
  [[nodiscard]] Engine::Resources& resources() const { return *resources_; }
  [[nodiscard]] engine::Dispatcher& dispatcher() { return pipeline_.dispatcher(); }
  [[nodiscard]] engine::Pipeline& pipeline() { return pipeline_; }

  /// Throws `Error` if the options ask for a strategy that the operator rules out.
  void check_strategy();

  /// Calls `use`, which may add nodes to the operator's graph, with the plan.
  auto with_plan(auto use) {
    const std::scoped_lock lock(*dispatcher().mutex());
    return use(dispatcher().plan());
  }

 private:
  Program(std::shared_ptr<Engine::Resources> resources, std::string_view source,
          const Options& options, const engine::Stopwatch& watch);

  std::shared_ptr<Engine::Resources> resources_;
  engine::Pipeline pipeline_;
  Analysis analysis_;
};

}  // namespace scanjit
