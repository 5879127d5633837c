// An operator, with those that its nulls, lags, windows and gradients derive from it. Each has a
// dispatcher.
#pragma once

#include <array>
#include <map>
#include <string>
#include <variant>

#include "analysis/transforms/nulls.hpp"
#include "engine/dispatch/dispatcher.hpp"
#include "engine/dispatch/passes.hpp"
#include "scanjit/engine.hpp"

namespace scanjit::engine {

/// Safe to call from many threads. Each back end must outlive it.
class Pipeline {
 public:
  /// `written` is the plan of the operator as its source has it.
  Pipeline(analysis::Plan written, const Options& options);
  /// For a plan that was made in the graph that `mutex` guards.
  Pipeline(analysis::Plan plan, const Preference& preference, std::shared_ptr<std::mutex> mutex);

  /// For inclusive scans with no window. Requests are matched with its operator.
  [[nodiscard]] Dispatcher& dispatcher() { return main_; }
  [[nodiscard]] const analysis::Operator& op() const { return main_.plan().op; }

  /// As the dispatcher's, over all of a job's passes.
  Dispatched run(const Backend& backend, Job& job);
  Stats prepare(const Backend& backend, const Job& job);
  Stats fetch(const Backend& backend, const Job& job);
  std::size_t scratch_bytes(const Backend& backend, const Job& job);
  std::size_t snapshot_bytes(const Job& job);

  /// Why every window has to run as the loop. Empty if maps can serve.
  std::string window_obstacle();

 private:
  struct Repeat {
    auto operator<=>(const Repeat&) const = default;
  };
  using Recalled = std::vector<int>;
  /// What a plan is derived for. A number is a shift's column, and a type that of a sum.
  using Purpose =
      std::variant<analysis::Missing, analysis::WindowForm, int, Repeat, ir::Type, Recalled>;
  using Preparation = Stats (Dispatcher::*)(const Backend&, const Job&);
  using WindowMap = std::variant<analysis::WindowMap, analysis::Decline>;

  [[nodiscard]] bool repeats(const Job& job) const { return job.window && nulls_ == Nulls::Hold; }
  Dispatched run_passes(const Backend& backend, Job& job);
  Dispatched run_backward(const Backend& backend, Job& job);
  /// The same job with slots for the request's snapshots, if it has any.
  Job with_snapshots(Job job);
  /// Calls `visit(dispatcher, job)` for each pass in turn.
  void for_each(const Passes& passes, const std::function<void(Dispatcher&, const Job&)>& visit);
  Stats get_ready(Preparation how, const Backend& backend, const Job& job);
  Dispatcher& dispatcher_for(const Job& job);
  Dispatcher& derived(const Purpose& purpose);

  // These need the mutex to be held.
  const WindowMap& window_map(bool shallow);
  analysis::Plan derive(const Purpose& purpose);

  Nulls nulls_ = Nulls::Nan;
  bool relaxed_ = false;
  analysis::Plan written_;
  Dispatcher main_;
  std::array<std::optional<WindowMap>, 2> window_maps_;
  std::map<Purpose, Dispatcher> derived_;
};

}  // namespace scanjit::engine
