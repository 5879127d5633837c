// Most jobs are one pass, and go straight to a dispatcher.
#include "engine/dispatch/pipeline.hpp"

#include <algorithm>
#include <utility>

#include "analysis/plan/nearest.hpp"
#include "analysis/transforms/adjoint.hpp"
#include "analysis/transforms/relax.hpp"
#include "engine/core/convert.hpp"
#include "engine/dispatch/snapshots.hpp"
#include "engine/dispatch/stats.hpp"
#include "engine/dispatch/sums.hpp"

namespace scanjit::engine {
namespace {

using analysis::Missing;
using analysis::Plan;

Plan main_plan(const Plan& written, const Options& options) {
  if (options.exact && options.relaxed)
    refuse("combination", "'relaxed' allows the rounding that 'exact' rules out; give one");
  const Missing missing = options.nulls == Nulls::Hold ? Missing::Last : Missing::Null;
  Plan plan = options.nulls == Nulls::Nan ? written : analysis::plan_with_gaps(written, missing);
  if (options.relaxed) plan = analysis::relax(std::move(plan));
  if (const auto advice = analysis::suggest_nearest(written)) plan.advice.push_back(*advice);
  if (options.exact || options.relaxed) return plan;
  if (const auto advice = analysis::suggest_relaxing(plan)) plan.advice.push_back(*advice);
  return plan;
}

}  // namespace

Pipeline::Pipeline(Plan written, const Options& options)
    : nulls_(options.nulls),
      relaxed_(options.relaxed),
      written_(std::move(written)),
      main_(main_plan(written_, options), {options.strategy, options.exact}) {}

Pipeline::Pipeline(Plan plan, const Preference& preference, std::shared_ptr<std::mutex> mutex)
    : written_(plan), main_(std::move(plan), preference, std::move(mutex)) {}

Dispatched Pipeline::run(const Backend& backend, Job& job) {
  if (job.signature().backward) return run_backward(backend, job);
  if (job.signature().snapshot_rows == 0) return run_passes(backend, job);
  Job taking = with_snapshots(job);
  return run_passes(backend, taking);
}

Dispatched Pipeline::run_backward(const Backend& backend, Job& job) {
  const bool is_given = job.request.snapshots && job.form.access.placement != Placement::Ranges;
  const auto lay_out = [&](Arena& memory) {
    void* snapshots = memory.take<char>(is_given ? 0 : snapshot_bytes(job));
    return std::pair(snapshots, Sums(is_given ? with_snapshots(job) : job, memory));
  };
  Arena memory(nullptr);
  lay_out(memory);
  const auto block = memory.is_empty() ? nullptr : backend.borrow(job, memory.bytes());
  auto [snapshots, sums] = lay_out(memory = Arena(block.get()));
  if (!is_given) {
    Dispatcher& dispatcher = dispatcher_for(job);
    add_snapshots(dispatcher.plan(), snapshots, sums.job);
    sums.job.recalled = dispatcher.recalled(backend, sums.job);
  }
  Dispatched main = run_passes(backend, sums.job);
  if (!job.device.is_cuda()) static_cast<void>(main.wait());
  for (Request& request : sums.reductions) {
    request.scratch = job.scratch;
    Dispatcher& summing = derived(computed_as(request.outputs.front().column.type()));
    Job sum = make_job(summing.plan().op, request, Assumed{job.device, /*with_bounds=*/true});
    sum.cancellation = job.cancellation;
    main.include(summing.run(backend, sum));
  }
  return main;
}

std::size_t Pipeline::snapshot_bytes(const Job& job) {
  if (job.signature().snapshot_rows == 0) return 0;
  return engine::snapshot_bytes(dispatcher_for(job).plan(), job);
}

Job Pipeline::with_snapshots(Job job) {
  if (job.signature().snapshot_rows == 0) return job;
  const MutableColumn given = job.request.snapshots.value();
  const std::size_t bytes = snapshot_bytes(job);
  if (given.size() * size_of(given.type()) != bytes || (given.size() > 1 && given.stride() != 1)) {
    refuse("column-length", "the snapshots take {} bytes with no gaps, but their column has {}",
           bytes, given.size() * size_of(given.type()));
  }
  if (reinterpret_cast<std::uintptr_t>(given.data()) % 8 != 0)
    refuse("column-address", "the snapshots are not aligned to 8 bytes");
  add_snapshots(dispatcher_for(job).plan(), given.data(), job);
  return job;
}

Dispatched Pipeline::run_passes(const Backend& backend, Job& job) {
  if (job.shifts.empty() && !repeats(job) && job.recalled.empty())
    return dispatcher_for(job).run(backend, job);
  const auto memory = backend.borrow(job, make_passes(op(), job, repeats(job), nullptr).bytes);
  const Passes passes = make_passes(op(), job, repeats(job), memory.get());
  std::vector<Dispatched> runs;
  for_each(passes, [&](Dispatcher& dispatcher, const Job& pass) {
    runs.push_back(dispatcher.run(backend, pass));
    if (!job.device.is_cuda()) static_cast<void>(runs.back().wait());
  });
  const Dispatched& own = runs[runs.size() - (passes.repeat ? 2 : 1)];
  Dispatched main = own;
  for (const Dispatched& pass : runs) {
    if (&pass != &own) main.include(pass);
  }
  return main;
}

Stats Pipeline::prepare(const Backend& backend, const Job& job) {
  return get_ready(&Dispatcher::prepare, backend, job);
}

Stats Pipeline::fetch(const Backend& backend, const Job& job) {
  return get_ready(&Dispatcher::fetch, backend, job);
}

Stats Pipeline::get_ready(Preparation how, const Backend& backend, const Job& job) {
  const Passes passes = make_passes(op(), with_snapshots(job), repeats(job), nullptr);
  Stats stats = (dispatcher_for(job).*how)(backend, passes.main);
  for_each(passes, [&](Dispatcher& dispatcher, const Job& pass) {
    add_compiling((dispatcher.*how)(backend, pass), stats);
  });
  return stats;
}

std::size_t Pipeline::scratch_bytes(const Backend& backend, const Job& job) {
  const Passes passes = make_passes(op(), with_snapshots(job), repeats(job), nullptr);
  std::size_t most = 0;
  for_each(passes, [&](Dispatcher& dispatcher, const Job& pass) {
    most = std::max(most, dispatcher.scratch_bytes(backend, pass));
  });
  return most + (passes.shifts.empty() && !passes.repeat ? 0 : passes.bytes);
}

std::string Pipeline::window_obstacle() {
  const std::scoped_lock lock(*main_.mutex());
  const auto* decline = std::get_if<analysis::Decline>(&window_map(/*shallow=*/false));
  return decline != nullptr ? decline->reason : "";
}

void Pipeline::for_each(const Passes& passes,
                        const std::function<void(Dispatcher&, const Job&)>& visit) {
  for (std::size_t i = 0; i < passes.shifts.size(); ++i)
    visit(derived(passes.main.shifts[i].value), passes.shifts[i]);
  if (passes.snapshots) visit(dispatcher_for(*passes.snapshots), *passes.snapshots);
  visit(dispatcher_for(passes.main), passes.main);
  if (passes.repeat) visit(derived(Repeat{}), *passes.repeat);
}

Dispatcher& Pipeline::dispatcher_for(const Job& job) {
  if (job.window) return derived(*job.window);
  if (!job.signature().backward && !job.recalled.empty() &&
      job.recalled.size() < op().state.size() && !op().gaps && !op().declared)
    return derived(job.recalled);
  const Mode mode = job.request.mode;
  if (nulls_ == Nulls::Skip && mode == Mode::Final) return derived(Missing::LastOfRun);
  if (nulls_ == Nulls::Skip && job.signature().has_final_state() && !op().gaps.value().seen)
    return derived(Missing::NullOfStarted);
  if (nulls_ != Nulls::Hold || mode != Mode::Exclusive) return main_;
  if (job.signature().has_initial_state()) {
    refuse("combination",
           "an exclusive scan with 'hold' cannot go on from a state, which lacks the last output");
  }
  return derived(Missing::LastExclusive);
}

Dispatcher& Pipeline::derived(const Purpose& purpose) {
  const std::scoped_lock lock(*main_.mutex());
  if (const auto found = derived_.find(purpose); found != derived_.end()) return found->second;
  const bool is_users =
      std::holds_alternative<Missing>(purpose) || std::holds_alternative<Recalled>(purpose);
  const Preference preference = is_users ? main_.preference() : Preference{.lean = false};
  return derived_.try_emplace(purpose, derive(purpose), preference, main_.mutex()).first->second;
}

const Pipeline::WindowMap& Pipeline::window_map(bool shallow) {
  std::optional<WindowMap>& made = window_maps_[shallow ? 1 : 0];
  if (made) return *made;
  const Preference& preference = main_.preference();
  if (preference.strategy == Strategy::Serial)
    return made.emplace(analysis::Decline{"the 'serial' strategy was asked for"});
  const auto* map =
      std::get_if<analysis::WindowMap>(&made.emplace(analysis::window_map(written_, shallow)));
  const bool wants_bits = preference.exact || preference.strategy == Strategy::Speculative;
  if (map != nullptr && wants_bits && map->monoid.rounds())
    made = analysis::Decline{"the loop's own bits were asked for, and the maps round"};
  return *made;
}

Plan Pipeline::derive(const Purpose& purpose) {
  if (const auto* missing = std::get_if<Missing>(&purpose)) {
    const Plan plan = analysis::plan_with_gaps(written_, *missing);
    return relaxed_ ? analysis::relax(plan) : plan;
  }
  if (const auto* variables = std::get_if<Recalled>(&purpose)) {
    const Plan plan = analysis::make_plan(analysis::recalling(op(), *variables));
    return relaxed_ ? analysis::relax(plan) : plan;
  }
  if (const auto* column = std::get_if<int>(&purpose))
    return shift_plan(op(), *std::ranges::find(op().shifts, *column, &analysis::Shift::value));
  if (const auto* type = std::get_if<ir::Type>(&purpose))
    return analysis::make_plan(analysis::summing(op(), *type));
  if (std::holds_alternative<Repeat>(purpose))
    return analysis::make_plan(analysis::repeating(op(), op().outputs));

  const auto& form = std::get<analysis::WindowForm>(purpose);
  const auto* map = std::get_if<analysis::WindowMap>(&window_map(form.shallow));
  if (map == nullptr && main_.preference().strategy == Strategy::Scan) {
    refuse("strategy", "the 'scan' strategy needs one map for a window, but {}",
           std::get<analysis::Decline>(window_map(form.shallow)).reason);
  }
  return window_plan(written_, map, nulls_ != Nulls::Nan, form);
}

}  // namespace scanjit::engine
