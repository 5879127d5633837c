// What the dispatcher needs of a device: kernels to choose from, and a way to run the chosen one.
#pragma once

#include <algorithm>
#include <future>
#include <memory>
#include <span>
#include <vector>

#include "engine/backend/candidate.hpp"
#include "engine/codegen/generate.hpp"
#include "engine/request/job.hpp"
#include "runtime/cuda/stream.hpp"
#include "runtime/module_cache.hpp"

namespace scanjit::engine {

/// Where modules came from, and how long that took.
struct Loading {
  runtime::Origin origin = runtime::Origin::Memory;
  double ms = 0;

  void add(const Loading& more) {
    origin = std::min(origin, more.origin);
    ms += more.ms;
  }
};

/// A run that has been started.
struct PendingRun {
  kernel::Report report{};                                        ///< Of a CPU run, which is over.
  std::shared_ptr<const runtime::cuda::Completion> completion{};  ///< Of a GPU run.
  Loading loading{};  ///< Of what the run turned out to need.

  [[nodiscard]] kernel::Report so_far() const {
    return completion ? *static_cast<const kernel::Report*>(completion->mailbox()) : report;
  }
  [[nodiscard]] kernel::Report wait() const {
    if (completion) completion->wait();
    return so_far();
  }
};

/// One variant's modules, loaded on one device.
class Executable {
 public:
  virtual ~Executable() = default;
  [[nodiscard]] virtual PendingRun run(const Job& job, const Terms& terms) const = 0;
  /// Loads now whatever a run might otherwise stop to load.
  [[nodiscard]] virtual Loading complete() const { return {}; }
};

using Codes = std::span<const Generated* const>;

/// Something for each of some codes, and the slowest place that any of their modules came from.
template <class Each>
struct Batch {
  std::vector<Each> each{};
  runtime::Origin origin = runtime::Origin::Memory;
};

/// Safe to call from many threads, as long as no two add to one operator's graph.
class Backend {
 public:
  virtual ~Backend() = default;

  [[nodiscard]] virtual Device device() const = 0;
  /// The threads that share a `Cost`'s work.
  [[nodiscard]] virtual int threads() const = 0;
  /// Whether it fills the cache for other machines, whose costs may favour any of its kernels.
  [[nodiscard]] virtual bool is_portable() const { return false; }

  /// Every kernel that fits the operator and the form, in order of preference where costs are
  /// alike. These two add nodes to the operator's graph.
  [[nodiscard]] virtual std::vector<Candidate> offer(const analysis::Plan& plan,
                                                     const Form& form) const = 0;
  [[nodiscard]] virtual Generated generate(const Bound& bound, const Variant& variant) const = 0;

  /// Memory for what one pass of a job hands to the next, which are enqueued while this is held.
  /// It takes that from `job.scratch`, and leaves there what remains.
  [[nodiscard]] virtual std::shared_ptr<void> borrow(Job& job, std::size_t bytes) const;

  /// Gets the modules into the cache, which needs no device.
  [[nodiscard]] virtual runtime::Origin fetch(Codes codes) const = 0;
  /// The codes must outlive their executables.
  [[nodiscard]] virtual Batch<std::unique_ptr<Executable>> load(Codes codes) const = 0;
};

/// The plan that a variant's kernel runs, fitted to its signature. Adds nodes to the operator's
/// graph.
Bound bind_for(const analysis::Plan& plan, const Variant& variant);

/// For a plan with `Windowing`, or a backward pass.
Candidate sole_candidate(const Variant& variant, bool has_maps);

/// The module of each of a code's parts.
template <class Module>
using Modules = std::vector<std::shared_ptr<const Module>>;

/// Calls `get` with each part's unit, side by side, since it may have to compile.
template <class Module>
Batch<Modules<Module>> fetch_modules(Codes codes, const auto& get) {
  std::vector<std::future<runtime::Fetched<Module>>> pending;
  for (const Generated* code : codes) {
    for (const Part& part : code->parts) {
      const auto where = pending.empty() ? std::launch::deferred : std::launch::async;
      pending.push_back(std::async(where, [&] { return get(part.unit); }));
    }
  }
  Batch<Modules<Module>> batch;
  auto next = pending.begin();
  for (const Generated* code : codes) {
    for (auto& modules = batch.each.emplace_back(); modules.size() < code->parts.size();) {
      const auto [module, origin] = (next++)->get();
      modules.push_back(module);
      batch.origin = std::min(batch.origin, origin);
    }
  }
  return batch;
}

}  // namespace scanjit::engine
