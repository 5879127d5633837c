// The pipeline after planning: offer, choose, generate, compile, load, run.
#include "engine/dispatch/dispatcher.hpp"

#include <algorithm>

#include "analysis/facts/timetable.hpp"
#include "analysis/ir/traverse.hpp"
#include "engine/backend/arguments.hpp"
#include "engine/core/convert.hpp"
#include "engine/dispatch/stats.hpp"
#include "engine/dispatch/workload.hpp"
#include "engine/segments/faults.hpp"
#include "runtime/trace.hpp"

namespace scanjit::engine {
namespace {

// Which of two NaNs an operation passes on is up to the compiler, so even kernels that both give
// the loop's numbers can differ there.
bool computes_floats(const analysis::Operator& op) {
  ir::Tuple roots = op.step;
  for (const ir::Tuple& more : {op.emit, analysis::state_at_head(op)})
    roots.insert(roots.end(), more.begin(), more.end());
  return std::ranges::any_of(ir::post_order(roots), [](ir::Expr node) {
    return ir::is_float(node->type) && node->op >= ir::Op::Neg;
  });
}

Variant with_loop(Variant variant) {
  variant.with_loop = true;
  return variant;
}

// Those that would contend if they had no rival.
std::vector<Candidate> allowed(const std::vector<Candidate>& offered, Conditions conditions,
                               bool longest_is_seen) {
  std::vector<Candidate> kept = offered;
  std::erase_if(kept, [&](const Candidate& each) {
    return contenders({each}, conditions, longest_is_seen).empty();
  });
  return kept;
}

Stats stats_of(const Backend& backend, const Loading& loading) {
  return {.device = backend.device(),
          .cache = loading.origin == runtime::Origin::Compiler ? CacheResult::Miss
                   : loading.origin == runtime::Origin::Disk   ? CacheResult::Disk
                                                               : CacheResult::Memory,
          .compile_ms = loading.ms};
}

// With what a choice will lead to, if its guess about the segments holds.
Stats expecting(const Choice& choice, Stats stats) {
  using kernel::Handover;
  describe(choice, choice.loop != nullptr ? Handover::ShortSegments : Handover::None, stats);
  return stats;
}

}  // namespace

void Dispatched::include(const Dispatched& pass) {
  passes_.push_back(pass.run_);
  add_compiling(pass.stats_, stats_);
}

kernel::Report Dispatched::wait() const {
  for (const PendingRun& pass : passes_) check_report(pass.wait());
  const kernel::Report report = run_.wait();
  check_report(report);
  return report;
}

void Dispatched::check() const {
  for (const PendingRun& pass : passes_) check_report(pass.so_far());
  check_report(run_.so_far());
}

Stats Dispatched::stats() const {
  const kernel::Report report = wait();
  Stats stats = stats_;
  stats.repaired = report.repaired;
  stats.serial_rows = report.serial_rows;
  describe(choice_, report.handover, stats);
  return stats;
}

Choice Dispatcher::Shortlist::choose(const Workload& workload) const {
  return engine::choose(candidates, conditions, workload).value();
}

std::map<Variant, std::int64_t> Dispatcher::Shortlist::variants() const {
  const auto is_loop = [](const Candidate& each) { return each.variant.is_loop(); };
  const bool pairs = !longest_is_seen && std::ranges::any_of(candidates, is_loop) &&
                     !std::ranges::all_of(candidates, is_loop);
  std::map<Variant, std::int64_t> variants;
  for (const Candidate& candidate : candidates) {
    if (!pairs || !is_loop(candidate) || candidate.suits_any_length)
      variants.emplace(candidate.variant, candidate.most_rows);
    if (pairs && candidate.takes_loop)
      variants.emplace(with_loop(candidate.variant), candidate.most_rows);
  }
  return variants;
}

Dispatcher::Dispatcher(analysis::Plan plan, const Preference& preference,
                       std::shared_ptr<std::mutex> mutex)
    : plan_(std::move(plan)),
      preference_(preference),
      kernels_differ_(plan_.rounds() || computes_floats(plan_.op)),
      mutex_(std::move(mutex)) {}

Dispatched Dispatcher::run(const Backend& backend, const Job& job) {
  const Stopwatch watch;
  Dispatched dispatched;
  const auto list = shortlist(backend, job);
  const Choice& choice = dispatched.choice_ = list->choose(workload_of(job, list->longest_is_seen));
  dispatched.candidates_ = list;

  std::unique_lock lock(*mutex_);
  const Variant& variant = choice.candidate->variant;
  const Generated& code =
      choice.loop != nullptr ? generate(backend, with_loop(variant)) : generate(backend, variant);
  const std::unique_ptr<Executable>& executable = devices_[&backend].executables[&code];
  const bool is_loaded = executable != nullptr;
  lock.unlock();
  Loading loading = is_loaded ? Loading{} : load(backend, {&code}, watch);

  const runtime::TraceRange range("scanjit run");
  dispatched.run_ = executable->run(job, choice.terms);
  loading.add(dispatched.run_.loading);
  dispatched.stats_ = stats_of(backend, loading);
  return dispatched;
}

Stats Dispatcher::prepare(const Backend& backend, const Job& job) {
  const Stopwatch watch;
  const auto list = shortlist(backend, job);
  const std::vector<const Generated*> codes = generate_all(backend, *list);
  Loading loading = load(backend, codes, watch);
  for (const Generated* code : codes) {
    std::unique_lock lock(*mutex_);
    const Executable& executable = *devices_[&backend].executables[code];
    lock.unlock();
    loading.add(executable.complete());
  }
  return expecting(list->choose(workload_of(job, list->longest_is_seen)),
                   stats_of(backend, loading));
}

std::size_t Dispatcher::scratch_bytes(const Backend& backend, const Job& job) {
  auto variants = shortlist(backend, job)->variants();
  // A smaller job can take a plan whose counters come from the row's number.
  variants.merge(shortlist(backend, job.form)->variants());
  const std::scoped_lock lock(*mutex_);
  std::size_t bytes = 0;
  for (const auto& [variant, most_rows] : variants)
    bytes = std::max(bytes, engine::scratch_bytes(generate(backend, variant), job, most_rows));
  return bytes;
}

Stats Dispatcher::fetch(const Backend& backend) {
  const Stopwatch watch;
  const auto list = shortlist(backend, ordinary_form(true));
  std::vector<const Generated*> codes = generate_all(backend, *list);
  for (const Generated* code : generate_all(backend, *shortlist(backend, ordinary_form(false)))) {
    if (std::ranges::count(codes, code) == 0) codes.push_back(code);
  }
  const runtime::TraceRange range("scanjit compile");
  return expecting(list->choose(kOneLongSegment),
                   stats_of(backend, {backend.fetch(codes), watch.ms()}));
}

Stats Dispatcher::fetch(const Backend& backend, const Job& job) {
  const Stopwatch watch;
  const auto list = shortlist(backend, job);
  const std::vector<const Generated*> codes = generate_all(backend, *list);
  const runtime::TraceRange range("scanjit compile");
  return expecting(list->choose(workload_of(job, list->longest_is_seen)),
                   stats_of(backend, {backend.fetch(codes), watch.ms()}));
}

const Generated& Dispatcher::code(const Backend& backend) {
  const auto list = shortlist(backend, ordinary_form(true));
  const std::scoped_lock lock(*mutex_);
  return generate(backend, list->choose(kOneLongSegment).candidate->variant);
}

const std::vector<int>& Dispatcher::recalled(const Backend& backend, const Job& job) {
  return generate_all(backend, *shortlist(backend, job)).front()->recalled;
}

Form Dispatcher::ordinary_form(bool regular) const {
  return {.access = {Signature::ordinary(plan_.op)}, .regular = regular};
}

const analysis::Plan& Dispatcher::lean_plan() {
  const std::scoped_lock lock(*mutex_);
  return plan_for(ordinary_form(true).access);
}

const analysis::Plan& Dispatcher::plan_for(const Access& access) {
  const Signature& signature = access.signature;
  if (!preference_.lean || signature.backward) return plan_;
  const analysis::Latitude latitude{.exclusive = signature.exclusive,
                                    .own_start = !signature.has_initial_state(),
                                    .hides_state = !signature.has_final_state(),
                                    .packed = access.is_packed(),
                                    .timed = !access.vast};
  if (const auto found = lean_plans_.find(latitude); found != lean_plans_.end())
    return found->second;
  return lean_plans_[latitude] = analysis::lean_plan(plan_, latitude);
}

std::shared_ptr<const Dispatcher::Shortlist> Dispatcher::shortlist(const Backend& backend,
                                                                   const Job& job) {
  if (job.rows <= analysis::kMaxTimedRows) return shortlist(backend, job.form);
  Form form = job.form;
  {
    const std::scoped_lock lock(*mutex_);
    form.access.vast = plan_for(form.access).timed;
  }
  return shortlist(backend, form);
}

std::shared_ptr<const Dispatcher::Shortlist> Dispatcher::shortlist(const Backend& backend,
                                                                   const Form& form) {
  const std::scoped_lock lock(*mutex_);
  auto& shortlists = devices_[&backend].shortlists;
  if (const auto found = shortlists.find(form); found != shortlists.end()) return found->second;

  const analysis::Plan& plan = plan_for(form.access);
  const std::vector<Candidate> offered = backend.offer(plan, form);
  const Strategy strategy = form.access.signature.backward ? Strategy::Auto : preference_.strategy;
  Shortlist list{{strategy, preference_.exact, backend.threads(), kernels_differ_ || plan.rounds(),
                  form.access.axes > 0},
                 {},
                 form.regular || !backend.device().is_cuda()};
  const auto narrow = backend.is_portable() ? allowed : contenders;
  list.candidates = narrow(offered, list.conditions, list.longest_is_seen);
  if (list.candidates.empty() && !preference_.insists) {
    list.conditions.strategy = Strategy::Auto;
    list.candidates = narrow(offered, list.conditions, list.longest_is_seen);
  }
  if (list.candidates.empty() && preference_.strategy == Strategy::Scan &&
      plan.obstacle() != nullptr) {
    refuse("strategy",
           "the 'scan' strategy needs this operator's counters or buffers left out, which a state "
           "that "
           "is given or returned, or rows that are not packed, rule out: {}",
           plan.obstacle()->reason);
  }
  if (list.candidates.empty()) {
    refuse("strategy",
           "the operator's rows or maps are too large for the '{}' strategy on this device",
           to_string(preference_.strategy));
  }
  return shortlists[form] = std::make_shared<const Shortlist>(std::move(list));
}

const Generated& Dispatcher::generate(const Backend& backend, const Variant& variant) {
  auto& codes = devices_[&backend].codes;
  if (const auto found = codes.find(variant); found != codes.end()) return found->second;
  const Bound bound = bind_for(plan_for(variant.access), variant);
  return codes.emplace(variant, backend.generate(bound, variant)).first->second;
}

std::vector<const Generated*> Dispatcher::generate_all(const Backend& backend,
                                                       const Shortlist& shortlist) {
  const std::scoped_lock lock(*mutex_);
  std::vector<const Generated*> codes;
  for (const auto& [variant, most_rows] : shortlist.variants())
    codes.push_back(&generate(backend, variant));
  return codes;
}

Loading Dispatcher::load(const Backend& backend, std::vector<const Generated*> codes,
                         const Stopwatch& watch) {
  std::unique_lock lock(*mutex_);
  auto& executables = devices_[&backend].executables;
  std::erase_if(codes, [&](const Generated* code) { return executables[code] != nullptr; });
  if (codes.empty()) return {};
  lock.unlock();

  const runtime::TraceRange range("scanjit compile");
  auto [loaded, origin] = backend.load(codes);
  lock.lock();
  for (std::size_t i = 0; i < codes.size(); ++i) {
    // Another thread may have got there first, and be running its own.
    if (auto& executable = executables[codes[i]]; !executable) executable = std::move(loaded[i]);
  }
  return {origin, watch.ms()};
}

}  // namespace scanjit::engine
