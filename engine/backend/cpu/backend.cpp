// Runs a schedule on the CPU's threads.
#include "engine/backend/cpu/backend.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <functional>
#include <utility>

#include "engine/backend/cpu/cost.hpp"
#include "engine/backend/cpu/entry_points.hpp"
#include "engine/backend/cpu/escape.hpp"
#include "engine/backend/cpu/groups.hpp"
#include "engine/backend/executor.hpp"
#include "engine/segments/faults.hpp"
#include "templates/common/control.hpp"
#include "templates/common/seams.hpp"

namespace scanjit::engine {
namespace {

using runtime::host::Workers;

std::uint64_t failed_segments(const kernel::Problem& problem) {
  const auto tiles = kernel::divide_up<std::int64_t>(problem.live_rows(), problem.tile_rows);
  std::uint64_t segments = 0;
  bool failing = false;
  for (const kernel::Seams& seams : std::span(problem.seams, tiles)) {
    segments += std::popcount(kernel::first_failures(seams, failing));
    if ((seams.failed | seams.heads) != 0) failing = kernel::ends_in_failure(seams);
  }
  return segments;
}

class CpuExecutor final : public HostExecutor {
 public:
  CpuExecutor(const Generated& code, EntryPoints& entry_points, Workers& workers, const Job& job,
              Loading& loading)
      : code_(code), entry_points_(entry_points), workers_(workers), job_(job), loading_(loading) {}

 private:
  struct alignas(64) CacheLine {
    std::array<char, 64> bytes;
  };

  [[nodiscard]] int threads_for(std::int64_t rows) const {
    return std::min(useful_threads(rows), workers_.threads());
  }

  void adapt(kernel::Problem& problem, const Terms& terms) const override {
    // Each tile gives up for itself, however long its segment.
    problem.give_up_limit = terms.may_give_up ? problem.rows : 0;
    // One thread keeps rows in order, with no need to count them first.
    if (problem.rows <= problem.tile_rows || (!code_.guesses && threads_for(problem.rows) == 1))
      problem.pieces = std::min<std::int64_t>(problem.pieces, 1);
  }

  // The host sees what each call has left, and so wakes no thread for one with nothing to do.
  void run(std::span<const Call> calls) override {
    if (code_.variant.kernel == Kernel::GroupLoop) return share_groups(calls.back());
    for (const Call& call : calls) {
      const kernel::Problem& problem = call.problem;
      if (call.entry == Entry::Prepare) {
        prepare(problem);
      } else if (call.entry == Entry::Rank) {
        kernel::rank_pieces(problem, 0, problem.pieces, 0);
      } else if (call.entry == Entry::Repair) {
        repair(call);
      } else if (has_work(call)) {
        share(call);
      }
    }
  }

  [[nodiscard]] bool has_work(const Call& call) const {
    if (call.entry == Entry::Scan)
      return !call.problem.all_serial() && !call.problem.control->needs_repair();
    const bool is_idle = call.entry == Entry::Finish && call.problem.live_rows() == 0;
    return (kernel::loop_has_rows(call.problem) && !is_idle) ||
           (call.writes && code_.variant.access.signature.has_segment_outputs());
  }

  static void clear_descriptors(const kernel::Problem& problem) {
    std::fill_n(problem.descriptors,
                kernel::descriptors_per_level(problem.tiles) * problem.descriptor_words, 0);
  }

  void repair(const Call& call) const {
    using Kind = kernel::Phase::Kind;
    const kernel::Problem& problem = call.problem;
    if (!problem.control->needs_repair()) {
      problem.report->serial_rows = 0;
      return;
    }
    problem.report->repaired = failed_segments(problem);
    const bool defers_writing = code_.keeps || problem.rehearsed;
    const ViewWords only_inputs = without_outputs(code_, *call.views);
    const auto run_phase = [&](Kind kind) {
      Call phase = call;
      phase.problem.phase.kind = kind;
      if (defers_writing && kind != Kind::Write) phase.views = &only_inputs;
      share(phase);
    };
    // Work that may be in vain pays only if enough threads share it.
    if (threads_for(problem.live_rows()) > 2) run_phase(Kind::Retry);
    run_phase(Kind::Walk);
    if (!defers_writing) return;
    clear_descriptors(problem);
    run_phase(Kind::Write);
  }

  void prepare(const kernel::Problem& problem) const {
    if (!problem.rehearsed) kernel::start_run(problem);
    check_report(*problem.report);
    clear_descriptors(problem);
    if (code_.guesses) std::fill_n(problem.strand_tickets, problem.tiles, 0);
    if (problem.rehearsed) return;
    std::fill_n(problem.piece_counts, problem.pieces, 0);
    // No piece runs without rows.
    if (problem.kept_offsets != nullptr && problem.live_rows() == 0)
      std::fill_n(problem.kept_offsets, problem.live_segments() + 1, 0);
    // Until a tile finds it worth guessing.
    if (code_.guesses && !problem.all_serial())
      problem.report->handover = kernel::Handover::NotForgotten;
  }

  [[nodiscard]] const EntryPoint& entry_point_of(const Call& call) const {
    return entry_points_.find(call.entry, loading_);
  }

  void share(const Call& call) const {
    const kernel::Problem& problem = call.problem;
    const int threads = threads_for(problem.live_rows() * (problem.in_bands ? job_.lines() : 1));
    const std::size_t lines = kernel::divide_up(entry_point_of(call).room_bytes, sizeof(CacheLine));
    const auto rooms = std::make_unique_for_overwrite<CacheLine[]>(threads * lines);
    std::atomic<std::size_t> taken = 0;
    call_on(threads, call, [&] { return rooms.get() + taken.fetch_add(lines); });
  }

  void share_groups(Call call) const {
    run_groups(job_, call.problem, entry_point_of(call).room_bytes, threads_for(job_.rows),
               workers_, [&](const kernel::Problem& slab, int threads, void* groups) {
                 call.problem = slab;
                 call_on(threads, call, [&] { return groups; });
               });
  }

  // Each thread asks `room` for its own.
  void call_on(int threads, const Call& call, const auto& room) const {
    const kernel::Problem& problem = call.problem;
    Cancellation* const cancellation = job_.cancellation;
    const auto function = entry_point_of(call).address;
    problem.control->ticket = 0;
    const auto enter = [&](const kernel::Problem& own) {
      function(&own, call.views->data(), call.uniforms, room());
    };
    const auto enter_with_escape = [&] { Escape(*cancellation).run(problem, enter); };
    if (cancellation == nullptr) return workers_.run(threads, [&] { enter(problem); });
    // The caller's thread is the one to ask, even when the last piece is another's.
    workers_.run(threads, std::cref(enter_with_escape), [&] { cancellation->poll(); });
    cancellation->check();
  }

  const Generated& code_;
  EntryPoints& entry_points_;
  Workers& workers_;
  const Job& job_;
  Loading& loading_;
};

class CpuExecutable final : public Executable {
 public:
  CpuExecutable(const Generated& code, runtime::ModuleCache& cache, Workers& workers)
      : code_(code), entry_points_(code, cache), workers_(workers) {}

  [[nodiscard]] runtime::Origin origin() const { return entry_points_.origin(); }
  [[nodiscard]] Loading complete() const override { return entry_points_.complete(); }

  [[nodiscard]] PendingRun run(const Job& job, const Terms& terms) const override {
    PendingRun run;
    CpuExecutor(code_, entry_points_, workers_, job, run.loading)
        .execute(code_, job, terms, &run.report);
    return run;
  }

 private:
  const Generated& code_;
  mutable EntryPoints entry_points_;
  Workers& workers_;
};

}  // namespace

runtime::Origin CpuBackend::fetch(Codes codes) const {
  const auto get = [&](const runtime::Unit& unit) { return cache_.for_host(unit, target_); };
  return fetch_modules<runtime::host::Module>(codes, get).origin;
}

Batch<std::unique_ptr<Executable>> CpuBackend::load(Codes codes) const {
  Batch<std::unique_ptr<Executable>> loaded;
  for (const Generated* code : codes) {
    auto executable = std::make_unique<CpuExecutable>(*code, cache_, workers_);
    loaded.origin = std::min(loaded.origin, executable->origin());
    loaded.each.push_back(std::move(executable));
  }
  return loaded;
}

}  // namespace scanjit::engine
