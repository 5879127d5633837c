// Runs a job on the CPU's threads.
#include <algorithm>
#include <cstring>
#include <utility>

#include "engine/launch/executable.hpp"
#include "engine/launch/scratch.hpp"

namespace scanjit::engine {
namespace {

class CpuExecutable final : public Executable {
 public:
  CpuExecutable(const Generated& code, std::shared_ptr<const runtime::host::Module> module,
                runtime::host::Workers& workers)
      : code_(code),
        module_(std::move(module)),
        workers_(workers),
        main_(module_->function<Kernel>(name_of(code.parts[0].entries[0]))),
        repair_(code.checked ? module_->function<Kernel>(name_of(Entry::Repair)) : nullptr) {}

  [[nodiscard]] Flight run(const Job& job) const override {
    Flight flight;
    std::vector<std::uint64_t> scratch;
    const Allocator allocator{.allocate =
                                  [&](std::size_t bytes) {
                                    scratch.resize(bytes / sizeof(std::uint64_t));
                                    return scratch.data();
                                  },
                              .copy = [](void* to, const void* from,
                                         std::size_t bytes) { std::memcpy(to, from, bytes); }};
    const Arguments arguments = make_arguments(code_, job, &flight.report, allocator);
    call(main_, arguments);
    if (arguments.problem.control->seam_failed != 0) call(repair_, arguments);
    return flight;
  }

 private:
  using Kernel = void(const kernel::Problem*, const kernel::View*, const std::uint64_t*);

  // Waking a thread takes about as long as this many tiles do.
  static constexpr std::int64_t kTilesPerThread = 4;

  void call(Kernel* kernel, const Arguments& arguments) const {
    const auto& [problem, views, uniforms] = arguments;
    problem.control->ticket = 0;
    const auto copies =
        std::clamp<std::int64_t>(problem.tiles / kTilesPerThread, 1, workers_.threads());
    workers_.run(static_cast<int>(copies),
                 [&] { kernel(&problem, views.data(), uniforms.data()); });
  }

  const Generated& code_;
  std::shared_ptr<const runtime::host::Module> module_;
  runtime::host::Workers& workers_;
  Kernel* main_;
  Kernel* repair_;
};

}  // namespace

std::unique_ptr<Executable> load_on_cpu(const Generated& code,
                                        std::shared_ptr<const runtime::host::Module> module,
                                        runtime::host::Workers& workers) {
  return std::make_unique<CpuExecutable>(code, std::move(module), workers);
}

}  // namespace scanjit::engine
