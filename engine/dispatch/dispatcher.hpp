// Runs one plan's jobs: gathers candidates, chooses, generates, loads, and remembers each of those.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include "analysis/transforms/lean.hpp"
#include "engine/backend/backend.hpp"
#include "engine/core/stopwatch.hpp"
#include "engine/dispatch/choose.hpp"

namespace scanjit::engine {

struct Preference {
  Strategy strategy = Strategy::Auto;
  bool exact = false;
  bool insists = true;  ///< If not, a strategy that does not fit the device gives way to `Auto`.
  bool lean = true;     ///< If not, kernels run the plan just as it is given.
};

/// A run that has been started. It may outlive its dispatcher.
class Dispatched {
 public:
  /// Throws `Error` for what the device found.
  [[nodiscard]] kernel::Report wait() const;
  /// The same for what it has found so far.
  void check() const;
  [[nodiscard]] Stats stats() const;
  /// Has this stand for another pass of the same run too.
  void include(const Dispatched& pass);

 private:
  friend class Dispatcher;

  PendingRun run_;
  std::vector<PendingRun> passes_;
  std::shared_ptr<const void> candidates_;  // That the choice points into.
  Choice choice_;
  Stats stats_;
};

/// Safe to call from many threads. Each back end must outlive it.
class Dispatcher {
 public:
  /// All that add nodes to one operator's graph share `mutex`.
  Dispatcher(analysis::Plan plan, const Preference& preference,
             std::shared_ptr<std::mutex> mutex = std::make_shared<std::mutex>());

  [[nodiscard]] const analysis::Plan& plan() const { return plan_; }
  /// What the kernels of an inclusive scan of packed rows run.
  [[nodiscard]] const analysis::Plan& lean_plan();
  [[nodiscard]] const Preference& preference() const { return preference_; }
  [[nodiscard]] const std::shared_ptr<std::mutex>& mutex() const { return mutex_; }

  Dispatched run(const Backend& backend, const Job& job);

  /// Loads what the job needs, and what it would with any other counts.
  Stats prepare(const Backend& backend, const Job& job);
  /// Only gets the same into the cache, which needs no device.
  Stats fetch(const Backend& backend, const Job& job);
  /// Enough for the job, and for any like it with fewer rows.
  std::size_t scratch_bytes(const Backend& backend, const Job& job);

  /// The variables that a backward job needs of its snapshots.
  const std::vector<int>& recalled(const Backend& backend, const Job& job);

  /// These two are for inclusive scans of packed rows. `fetch` fills the cache for any counts, and
  /// `code` is what one long segment gets.
  Stats fetch(const Backend& backend);
  const Generated& code(const Backend& backend);

 private:
  struct Shortlist {
    Conditions conditions;
    std::vector<Candidate> candidates;
    bool longest_is_seen;

    [[nodiscard]] Choice choose(const Workload& workload) const;
    /// Each that a choice can lead to, with the most rows that it takes.
    [[nodiscard]] std::map<Variant, std::int64_t> variants() const;
  };
  struct OnDevice {
    std::map<Form, std::shared_ptr<const Shortlist>> shortlists;
    std::map<Variant, Generated> codes;
    std::map<const Generated*, std::unique_ptr<Executable>> executables;
  };

  // These two need the mutex to be held.
  const analysis::Plan& plan_for(const Access& access);
  const Generated& generate(const Backend& backend, const Variant& variant);

  std::shared_ptr<const Shortlist> shortlist(const Backend& backend, const Form& form);
  std::shared_ptr<const Shortlist> shortlist(const Backend& backend, const Job& job);
  [[nodiscard]] Form ordinary_form(bool regular) const;
  std::vector<const Generated*> generate_all(const Backend& backend, const Shortlist& shortlist);
  /// It took no time if all were loaded already, and otherwise that of the watch.
  Loading load(const Backend& backend, std::vector<const Generated*> codes, const Stopwatch& watch);

  const analysis::Plan plan_;
  const Preference preference_;
  const bool kernels_differ_;

  // Guards what follows, and the operator's graph. It is not held while a compiler runs.
  std::shared_ptr<std::mutex> mutex_;
  std::map<analysis::Latitude, analysis::Plan> lean_plans_;
  std::map<const Backend*, OnDevice> devices_;
};

}  // namespace scanjit::engine
