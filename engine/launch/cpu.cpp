// Runs a job on the CPU's threads.
#include <algorithm>
#include <array>
#include <utility>

#include "engine/launch/executable.hpp"
#include "engine/launch/faults.hpp"
#include "engine/launch/schedule.hpp"
#include "templates/common/control.hpp"

namespace scanjit::engine {
namespace {

class CpuExecutable final : public Executable {
 public:
  CpuExecutable(const Generated& code, std::shared_ptr<const runtime::host::Module> module,
                runtime::host::Workers& workers)
      : code_(code), module_(std::move(module)), workers_(workers) {
    for (const Entry entry : code.parts.front().entries)
      kernels_[static_cast<std::size_t>(entry)] = module_->function<Kernel>(name_of(entry));
  }

  [[nodiscard]] Flight run(const Job& job) const override {
    Flight flight;
    HostWorkbench bench(0);
    Arguments arguments = make_arguments(code_, job, &flight.report, bench);
    kernel::Problem& problem = arguments.problem;
    const kernel::Control& control = *problem.control;
    problem.serial |= problem.tiles == 0;
    kernel::start_run(problem);
    check_report(flight.report);

    if (code_.has(Entry::Serial)) {
      call(Entry::Serial, arguments);
      return flight;
    }
    if (!control.all_serial && is_rehearsed(code_, job)) {
      call(Entry::Scan, without_outputs(arguments, job));
      std::fill_n(problem.slots, kernel::slots_per_level(problem.tiles) * problem.slot_words, 0);
      problem.rehearsed = true;
      kernel::start_run(problem);
    }
    if (!control.all_serial) call(Entry::Scan, arguments);

    const bool unfinished = control.all_serial || control.seam_failed;
    if (code_.keeps && unfinished) {
      call(Entry::Count, arguments);
      kernel::rank_pieces(problem, 0, problem.pieces, 0);
    }
    if (code_.has(Entry::Finish) && (unfinished || code_.variant.form.has_segment_outputs()))
      call(Entry::Finish, arguments);
    return flight;
  }

 private:
  using Kernel = void(const kernel::Problem*, const kernel::View*, const std::uint64_t*);

  // Waking a thread takes about as long as this many rows do.
  static constexpr std::int64_t kRowsPerThread = 1 << 15;

  void call(Entry entry, const Arguments& arguments) const {
    const kernel::Problem& problem = arguments.problem;
    problem.control->ticket = 0;
    const auto copies =
        std::clamp<std::int64_t>(problem.live_rows() / kRowsPerThread, 1, workers_.threads());
    workers_.run(static_cast<int>(copies), [&] {
      kernels_[static_cast<std::size_t>(entry)](&problem, arguments.views.data(),
                                                arguments.uniforms.data());
    });
  }

  const Generated& code_;
  std::shared_ptr<const runtime::host::Module> module_;
  runtime::host::Workers& workers_;
  std::array<Kernel*, kEntryNames.size()> kernels_{};
};

}  // namespace

std::unique_ptr<Executable> load_on_cpu(const Generated& code,
                                        std::shared_ptr<const runtime::host::Module> module,
                                        runtime::host::Workers& workers) {
  return std::make_unique<CpuExecutable>(code, std::move(module), workers);
}

}  // namespace scanjit::engine
