// The GPU's kernels and launch schedule, compiled for the CPU with small tiles and run on fibers.
// Where there is a toolkit, NVRTC also builds each operator's real kernel.
#include "tests/engine/backend.hpp"

#include <map>
#include <memory>

#include "analysis/frontend/frontend.hpp"
#include "engine/backend/cuda/tuning.hpp"
#include "engine/backend/schedule.hpp"
#include "engine/core/convert.hpp"
#include "engine/dispatch/choose.hpp"
#include "engine/segments/faults.hpp"
#include "runtime/module_cache.hpp"
#include "tests/engine/fibers/grid.hpp"

namespace scanjit::test {

std::span<const std::pair<std::string_view, std::string_view>> fiber_headers();

namespace {

using engine::Variant;

runtime::ModuleCache& cache() {
  static runtime::ModuleCache cache(runtime::CacheSettings::from_environment());
  return cache;
}

runtime::Unit on_fibers(runtime::Unit unit) {
  for (const auto& [name, text] : fiber_headers()) {
    if (name.ends_with("intrinsics.cuh")) {
      std::ranges::find(unit.headers, "templates/cuda/intrinsics.cuh", &runtime::Header::name)
          ->text = text;
    } else {
      unit.headers.push_back({name, text});
    }
  }
  return unit;
}

struct Built {
  engine::Generated code;
  std::map<engine::Entry, std::shared_ptr<const runtime::host::Module>> modules{};
};

Built build(const analysis::Plan& plan, const Variant& variant) {
  const engine::Bound bound = engine::bind(plan, variant);
  engine::TileShape tile = engine::choose_tile(bound, variant).value();
  if (!inspect_machine().nvrtc_version.empty()) {
    for (const auto& part : engine::generate(bound, variant, tile).parts)
      cache().for_cuda(part.unit, variant.architecture);
  }
  if (tile.chunks > 0) {
    tile.chunks = variant.lines ? 128 : 64;
    tile.batches = 3;
  }
  Built built{engine::generate(bound, variant, tile)};
  for (const auto& [unit, entries] : built.code.parts) {
    const auto module = cache().for_host(on_fibers(unit)).module;
    module->function<void(const Hooks&)>("attach")(fiber_hooks());
    for (const engine::Entry entry : entries) built.modules[entry] = module;
  }
  return built;
}

class FiberProgram {
 public:
  FiberProgram(std::string_view source, Options options)
      : op_(analysis::lower(source)), options_(std::move(options)) {}

  Outcome run(const Request& request) {
    engine::Job job = engine::make_job(op_, request);
    job.host_bounds = false;  // Here host memory is the device's, so the kernels validate.
    const analysis::Plan plan = analysis::make_plan(op_, job.form.exclusive);
    const Variant variant =
        engine::choose_variants(plan, options_.strategy, options_.exact, 90, &job).front();
    if (!built_.contains(variant)) built_.emplace(variant, build(plan, variant));
    const Built& built = built_.at(variant);

    engine::HostWorkbench rubbish(-1);
    kernel::Report report{};
    const auto launch = [&](const engine::Step& step, const engine::Arguments& arguments) {
      auto* kernel =
          built.modules.at(step.entry)
              ->function<void(const void*, const void*, const void*)>(name_of(step.entry));
      run_grid(
          step.blocks, step.threads, step.shared_bytes, step.shared_bytes > 0 ? ++seed_ : seed_,
          [&] { kernel(&arguments.problem, arguments.views.data(), arguments.uniforms.data()); });
    };
    engine::schedule(built.code, job, engine::make_arguments(built.code, job, &report, rubbish), 1,
                     launch);
    engine::check_report(report);
    return {{.strategy = engine::strategy_of(variant), .repaired = report.repaired},
            static_cast<std::size_t>(op_.keep ? report.kept : report.segments),
            static_cast<std::size_t>(report.segments)};
  }

 private:
  analysis::Operator op_;
  Options options_;
  std::map<Variant, Built> built_;
  std::uint32_t seed_ = 0;
};

}  // namespace

Device device() { return Device::cpu(); }

std::size_t many_rows() { return 52'003; }

Runner compile(std::string_view source, const Options& options) {
  return [program = std::make_shared<FiberProgram>(source, options)](const Request& request) {
    return program->run(request);
  };
}

}  // namespace scanjit::test
