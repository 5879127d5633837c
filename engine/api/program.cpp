// The pipeline: lower, plan, generate, compile, load.
#include "engine/api/program.hpp"

#include <algorithm>
#include <chrono>
#include <future>

#include "analysis/frontend/frontend.hpp"
#include "engine/api/report.hpp"
#include "engine/codegen/tuning.hpp"
#include "engine/launch/convert.hpp"

namespace scanjit {
namespace {

using engine::Variant;

class Stopwatch {
 public:
  [[nodiscard]] double ms() const {
    return std::chrono::duration<double, std::milli>(Clock::now() - start_).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

analysis::LowerOptions lower_options(const Options& options) {
  analysis::LowerOptions lowering{.file = options.file, .parameters = options.parameters};
  for (const auto& [name, type] : options.types) {
    lowering.types.push_back(
        {name, static_cast<ir::Type>(type > Type::Float64 ? Type::Float32 : type)});
  }
  if (std::holds_alternative<FirstRow>(options.start))
    lowering.start = analysis::StartFromFirstRow{};
  if (const auto* value = std::get_if<Scalar>(&options.start))
    lowering.start = engine::to_ir(*value);
  return lowering;
}

Stats stats_for(Device device, const engine::Generated& code, runtime::Origin origin,
                const Stopwatch& watch) {
  return {
      .device = device,
      .strategy = code.variant.kernel == Variant::Kernel::Scan ? Strategy::Scan : Strategy::Serial,
      .cache = origin == runtime::Origin::Compiler ? CacheResult::Miss
               : origin == runtime::Origin::Disk   ? CacheResult::Disk
                                                   : CacheResult::Memory,
      .compile_ms = watch.ms()};
}

struct CudaParts {
  engine::CudaModules modules;
  runtime::Origin origin = runtime::Origin::Memory;  // The slowest among them.
};

CudaParts fetch_parts(runtime::ModuleCache& cache, const engine::Generated& code) {
  std::vector<std::future<runtime::Fetched<runtime::cuda::Module>>> pending;
  for (const engine::Part& part : code.parts) {
    const auto where = pending.empty() ? std::launch::deferred : std::launch::async;
    pending.push_back(
        std::async(where, [&] { return cache.for_cuda(part.unit, code.variant.architecture); }));
  }
  CudaParts parts;
  for (auto& future : pending) {
    const auto [module, origin] = future.get();
    parts.modules.push_back(module);
    parts.origin = std::min(parts.origin, origin);
  }
  return parts;
}

}  // namespace

Scan::Program::Program(std::shared_ptr<Engine::Resources> resources, std::string_view source,
                       const Options& options)
    : resources_(std::move(resources)), strategy_(options.strategy) {
  const Stopwatch watch;
  plan_ = analysis::make_plan(analysis::lower(source, lower_options(options)));
  analysis_ = engine::report(plan_);
  analysis_.analysis_ms = watch.ms();
}

engine::Generated Scan::Program::generate(int architecture) const {
  if (analysis_.parallel && strategy_ != Strategy::Serial) {
    const Variant scan{architecture, Variant::Kernel::Scan};
    if (const auto tile = engine::choose_tile(plan_, scan))
      return engine::generate(plan_, scan, *tile);
    if (strategy_ == Strategy::Scan) {
      engine::refuse("strategy",
                     "the operator's rows or maps are too large for the 'scan' strategy on sm_{}",
                     architecture);
    }
  }
  const Variant serial{architecture, Variant::Kernel::Serial};
  return engine::generate(plan_, serial, engine::choose_tile(plan_, serial).value());
}

const engine::Generated& Scan::Program::code(int architecture) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = generated_.find(architecture); found != generated_.end())
    return found->second;
  return generated_.emplace(architecture, generate(architecture)).first->second;
}

Stats Scan::Program::fetch(int architecture) {
  if (architecture == 0) return load(Device::cpu()).stats;
  const Stopwatch watch;
  const engine::Generated& generated = code(architecture);
  return stats_for(Device::cuda(), generated, fetch_parts(resources_->cache, generated).origin,
                   watch);
}

Scan::Program::Ready Scan::Program::load(Device device) {
  const int key = device.is_cuda() ? device.ordinal() : -1;
  {
    const std::scoped_lock lock(mutex_);
    if (const auto found = loaded_.find(key); found != loaded_.end()) {
      return {*found->second.executable, {.device = device, .strategy = found->second.strategy}};
    }
  }

  const Stopwatch watch;
  const auto keep = [&](const engine::Generated& generated, runtime::Origin origin,
                        auto executable) -> Ready {
    const Stats stats = stats_for(device, generated, origin, watch);
    const std::scoped_lock lock(mutex_);
    return {*loaded_.emplace(key, Loaded{std::move(executable), stats.strategy})
                 .first->second.executable,
            stats};
  };
  if (device.is_cuda()) {
    const runtime::cuda::Device& gpu = runtime::cuda::devices().at(device.ordinal());
    const engine::Generated& generated = code(gpu.architecture);
    const auto [modules, origin] = fetch_parts(resources_->cache, generated);
    return keep(generated, origin, engine::load_on_cuda(generated, modules, gpu));
  }
  const engine::Generated& generated = code(0);
  const auto [module, origin] = resources_->cache.for_host(generated.parts[0].unit);
  return keep(generated, origin, engine::load_on_cpu(generated, module, resources_->workers));
}

}  // namespace scanjit
