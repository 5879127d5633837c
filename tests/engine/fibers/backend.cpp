// The GPU's kernels and launch schedule, compiled for the CPU with small tiles and run on fibers.
// Where there is a toolkit, NVRTC also builds each operator's real kernel.
#include "tests/engine/backend.hpp"

#include <cstring>
#include <map>
#include <memory>

#include "analysis/frontend/frontend.hpp"
#include "engine/codegen/tuning.hpp"
#include "engine/launch/convert.hpp"
#include "engine/launch/offsets.hpp"
#include "engine/launch/schedule.hpp"
#include "engine/launch/scratch.hpp"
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

class FiberProgram {
 public:
  FiberProgram(std::string_view source, const Options& options)
      : plan_(analysis::make_plan(analysis::lower(source))), code_(generate(options.strategy)) {
    for (const auto& [unit, entries] : code_.parts) {
      const auto module = cache().for_host(on_fibers(unit)).module;
      module->function<void(const Hooks&)>("attach")(fiber_hooks());
      for (const engine::Entry entry : entries) modules_[entry] = module;
    }
  }

  Stats run(const Request& request) {
    engine::Job job = engine::make_job(plan_.op, request);
    job.host_offset_bytes = 0;  // Here host memory is the device's, so the kernels validate.
    std::vector<std::max_align_t> scratch;
    const engine::Allocator allocator{
        .allocate =
            [&](std::size_t bytes) {
              scratch.resize(bytes / sizeof(std::max_align_t));
              return std::memset(scratch.data(), 0xff, bytes);
            },
        .copy = [](void* to, const void* from,
                   std::size_t bytes) { std::memcpy(to, from, bytes); }};
    kernel::Report report{};
    const engine::Arguments arguments = engine::make_arguments(code_, job, &report, allocator);
    for (const engine::Step& step : engine::schedule(code_, job, arguments.problem.tiles, 1)) {
      auto* kernel =
          modules_.at(step.entry)
              ->function<void(const void*, const void*, const void*)>(name_of(step.entry));
      const bool scans = step.entry == engine::Entry::Scan;
      run_grid(step.blocks, step.threads, step.shared_bytes, scans ? ++seed_ : seed_, [&] {
        kernel(&arguments.problem, arguments.views.data(), arguments.uniforms.data());
      });
    }
    if (report.bad_offsets != 0) engine::refuse_device_offsets(job.rows);
    return {.strategy =
                code_.variant.kernel == Variant::Kernel::Scan ? Strategy::Scan : Strategy::Serial,
            .repaired = report.repaired};
  }

 private:
  engine::Generated generate(Strategy strategy) {
    const bool scans = plan_.obstacle() == nullptr && strategy != Strategy::Serial;
    const Variant variant{90, scans ? Variant::Kernel::Scan : Variant::Kernel::Serial};
    engine::TileShape tile = engine::choose_tile(plan_, variant).value();
    if (!inspect_machine().nvrtc_version.empty()) {
      for (const auto& part : engine::generate(plan_, variant, tile).parts)
        cache().for_cuda(part.unit, variant.architecture);
    }
    if (scans) {
      tile.chunks = 64;
      tile.batches = 3;
    }
    return engine::generate(plan_, variant, tile);
  }

  analysis::Plan plan_;
  engine::Generated code_;
  std::map<engine::Entry, std::shared_ptr<const runtime::host::Module>> modules_;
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
