// What stands behind `Engine` and `Scan`: a plan, and the modules made from it so far.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include "analysis/plan.hpp"
#include "engine/launch/executable.hpp"
#include "runtime/module_cache.hpp"
#include "scanjit/engine.hpp"

namespace scanjit {

struct Engine::Resources {
  Resources(const runtime::CacheSettings& settings, int threads)
      : cache(settings), workers(threads) {}

  runtime::ModuleCache cache;
  runtime::host::Workers workers;
};

class Scan::Program {
 public:
  struct Ready {
    const engine::Executable& executable;
    Stats stats;
  };

  Program(std::shared_ptr<Engine::Resources> resources, std::string_view source,
          const Options& options);

  [[nodiscard]] const analysis::Operator& op() const { return plan_.op; }
  [[nodiscard]] const Analysis& analysis() const { return analysis_; }

  /// `architecture` is 90 for sm_90, or 0 for this CPU.
  const engine::Generated& code(int architecture);
  /// Gets the module into the cache without loading it on a GPU.
  Stats fetch(int architecture);
  Ready load(Device device);

 private:
  struct Loaded {
    std::unique_ptr<engine::Executable> executable;
    Strategy strategy;
  };

  [[nodiscard]] engine::Generated generate(int architecture) const;

  std::shared_ptr<Engine::Resources> resources_;
  Strategy strategy_;
  analysis::Plan plan_;
  Analysis analysis_;

  // Guards the maps and the operator's graph. It is not held while a compiler runs.
  std::mutex mutex_;
  std::map<int, engine::Generated> generated_;
  std::map<int, Loaded> loaded_;  ///< By GPU ordinal, or -1 for the CPU.
};

}  // namespace scanjit
