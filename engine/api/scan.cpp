// The public `Scan` and `Result`.
#include "scanjit/scan.hpp"

#include "analysis/transforms/adjoint.hpp"
#include "engine/api/program.hpp"
#include "engine/core/cancellation.hpp"
#include "engine/core/convert.hpp"
#include "engine/request/gradients.hpp"
#include "engine/request/window.hpp"
#include "engine/segments/faults.hpp"
#include "engine/segments/restate.hpp"
#include "runtime/cuda/nvrtc.hpp"

namespace scanjit {
namespace {

using engine::guarded;

const runtime::Unit& main_unit(Scan::Program& program, std::string_view architecture) {
  return program.dispatcher().code(program.resources().backend_for(architecture)).parts[0].unit;
}

}  // namespace

struct Result::Outcome {
  engine::Dispatched run;
  std::int64_t kernel::Report::* counted;  // Which count is the outputs' rows, if any is.
  std::int64_t output_rows;

  [[nodiscard]] kernel::Report wait() const {
    return guarded([&] { return run.wait(); });
  }
};

void Result::wait() const { static_cast<void>(outcome_->wait()); }

void Result::check() const {
  guarded([&] { outcome_->run.check(); });
}

std::size_t Result::rows() const {
  const kernel::Report report = outcome_->wait();
  return outcome_->counted != nullptr ? report.*outcome_->counted : outcome_->output_rows;
}

std::size_t Result::segments() const { return outcome_->wait().segments; }

Stats Result::stats() const {
  return guarded([&] { return outcome_->run.stats(); });
}

const Analysis& Scan::analysis() const { return program_->analysis(); }

namespace {

Result start(Scan::Program& program, engine::Job job) {
  const Request& request = job.request;
  Engine::Resources& resources = program.resources();
  engine::Cancellation cancellation(request.cancelled);
  if (request.cancelled) job.cancellation = &cancellation;
  if (job.arrangement) job.arrangement->cancellation = job.cancellation;
  engine::validate_host_bounds(job);
  const engine::RestatedKeys keys =
      engine::restate_keys(job, static_cast<bool>(program.op().keep), resources.workers);
  const auto counted = program.op().keep             ? &kernel::Report::kept
                       : request.mode == Mode::Final ? &kernel::Report::segments
                                                     : nullptr;
  engine::Dispatched run = program.pipeline().run(resources.backend_for(job.device), job);
  if (job.window && !job.device.is_cuda()) static_cast<void>(run.wait());
  return Result(
      std::make_shared<Result::Outcome>(Result::Outcome{std::move(run), counted, job.output_rows}));
}

}  // namespace

Result Scan::run(const Request& request) const {
  return guarded([&] { return start(*program_, engine::make_job(program_->op(), request)); });
}

Result Scan::backward(const Request& request, const Gradients& gradients) const {
  return guarded([&] {
    return start(*program_, engine::make_backward_job(program_->op(), request, gradients));
  });
}

std::size_t Scan::snapshot_bytes(const Request& request) const {
  return guarded([&] {
    Request taking = request;
    taking.snapshots.emplace();
    return program_->pipeline().snapshot_bytes(
        engine::make_job(program_->op(), taking, engine::Assumed{Device::cpu()}));
  });
}

std::size_t Scan::snapshot_rows() const { return engine::snapshot_rows(program_->op()); }

std::string Scan::adjoint() const {
  return guarded([&] { return program_->with_plan(analysis::describe_adjoint); });
}

Stats Scan::prepare(const Request& request) const {
  return guarded([&] {
    const engine::Job job = engine::make_job(program_->op(), request);
    const engine::Backend& backend = program_->resources().backend_for(job.device);
    if (const auto packed = engine::if_groups_lie_together(job))
      program_->pipeline().prepare(backend, *packed);
    return program_->pipeline().prepare(backend, job);
  });
}

std::size_t Scan::scratch_bytes(const Request& request, Device device) const {
  return guarded([&]() -> std::size_t {
    const engine::Job job = engine::make_job(program_->op(), request, engine::Assumed{device});
    if (!device.is_cuda()) return 0;
    return program_->pipeline().scratch_bytes(program_->resources().backend_for(device), job);
  });
}

Stats Scan::prepare_for(std::string_view architecture) const {
  return guarded([&] {
    return program_->dispatcher().fetch(program_->resources().backend_for(architecture));
  });
}

std::vector<std::int64_t> Scan::lag_rows(const std::vector<Setting>& parameters) const {
  return guarded([&] { return engine::lag_rows(program_->op(), parameters); });
}

std::string Scan::window_method() const {
  return guarded([&]() -> std::string {
    const std::string obstacle = program_->pipeline().window_obstacle();
    if (obstacle.empty())
      return "Windows run by maps, at a cost that does not depend on their width.";
    return "Each window runs as the loop, at a cost that grows with its width: " + obstacle + ".";
  });
}

std::string Scan::source(std::string_view architecture) const {
  return guarded([&] { return main_unit(*program_, architecture).source; });
}

std::string Scan::ptx(std::string_view architecture) const {
  return guarded([&] {
    const runtime::Unit& unit = main_unit(*program_, architecture);
    const std::optional<int> number = gpu_architecture(architecture);
    if (!number) engine::refuse("architecture", "PTX needs a GPU architecture, such as 'sm_90'");
    return runtime::cuda::compile_to_ptx(unit, *number);
  });
}

}  // namespace scanjit
