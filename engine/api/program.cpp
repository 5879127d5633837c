// The pipeline as far as a plan: lower, stage, match. engine/dispatch has the rest.
#include "engine/api/program.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>

#include "analysis/frontend/frontend.hpp"
#include "engine/api/report.hpp"
#include "engine/core/convert.hpp"
#include "runtime/trace.hpp"

namespace scanjit {
namespace {

analysis::LowerOptions lower_options(const Options& options) {
  analysis::LowerOptions lowering{.file = options.file, .parameters = options.parameters};
  for (const auto& [name, type] : options.types) {
    lowering.types.push_back(
        {name, static_cast<ir::Type>(type > Type::Float64 ? Type::Float32 : type)});
  }
  if (std::holds_alternative<FirstRow>(options.start)) {
    lowering.start = analysis::StartFromFirstRow{options.start_column};
  } else if (!options.start_column.empty()) {
    engine::refuse("start", "a start column goes with a start from the first row");
  }
  if (const auto* value = std::get_if<Scalar>(&options.start))
    lowering.start = engine::to_ir(*value);
  return lowering;
}

analysis::Plan plan_of(std::string_view source, const Options& options) {
  const runtime::TraceRange range("scanjit analyse");
  return analysis::make_plan(analysis::lower(source, lower_options(options)));
}

}  // namespace

std::optional<int> gpu_architecture(std::string_view name) {
  if (!name.starts_with("sm_")) return std::nullopt;
  int number = 0;
  const char* end = name.data() + name.size();
  if (std::from_chars(name.data() + 3, end, number).ptr != end || number <= 0) return std::nullopt;
  return number;
}

const engine::Backend& Engine::Resources::backend_for(Device device) {
  if (!device.is_cuda()) return cpu_;
  const auto& gpus = runtime::cuda::devices();
  if (device.ordinal() < 0 || device.ordinal() >= std::ssize(gpus))
    engine::refuse("device", "there is no device {}", to_string(device));
  return backend_for(gpus[device.ordinal()]);
}

const engine::Backend& Engine::Resources::backend_for(std::string_view architecture) {
  // Which kernels can win hardly depends on a GPU's size.
  constexpr int kUsualMultiprocessors = 132;
  if (architecture == runtime::host::kThisCpu) return cpu_;
  if (const std::optional<int> number = gpu_architecture(architecture))
    return backend_for(
        runtime::cuda::Device{.architecture = *number, .multiprocessors = kUsualMultiprocessors});
  const std::vector<std::string_view> targets = runtime::host::portable_targets();
  const auto target = std::ranges::find(targets, architecture);
  if (target == targets.end()) {
    std::vector names{runtime::host::kThisCpu};
    names.insert(names.end(), targets.begin(), targets.end());
    engine::refuse("architecture", "'{}' is not an architecture; write '{}', or such as 'sm_90'",
                   architecture, fmt::to_string(fmt::join(names, "', '")));
  }
  const std::scoped_lock lock(mutex_);
  return portable_.try_emplace(*target, cache, workers, *target).first->second;
}

const engine::Backend& Engine::Resources::backend_for(const runtime::cuda::Device& gpu) {
  const std::scoped_lock lock(mutex_);
  return gpus_.try_emplace({gpu.ordinal, gpu.architecture, gpu.multiprocessors}, cache, gpu)
      .first->second;
}

Scan::Program::Program(std::shared_ptr<Engine::Resources> resources, std::string_view source,
                       const Options& options)
    : Program(std::move(resources), source, options, engine::Stopwatch()) {}

Scan::Program::Program(std::shared_ptr<Engine::Resources> resources, std::string_view source,
                       const Options& options, const engine::Stopwatch& watch)
    : resources_(std::move(resources)),
      pipeline_(plan_of(source, options), options),
      analysis_(engine::report(dispatcher().plan(), dispatcher().lean_plan())) {
  analysis_.nulls = options.nulls;
  analysis_.analysis_ms = watch.ms();
}

void Scan::Program::check_strategy() {
  const engine::Preference& preference = dispatcher().preference();
  if (preference.strategy != Strategy::Scan) return;
  if (!analysis_.parallel) {
    Diagnostic error = *std::ranges::find(analysis_.diagnostics, "no-monoid", &Diagnostic::code);
    error.severity = Severity::Error;
    error.message = "the 'scan' strategy needs a monoid, but " + error.message;
    throw Error(Error::Kind::Operator, {error});
  }
  if (preference.exact && analysis_.rounds) {
    engine::refuse(
        "strategy",
        "the 'scan' strategy rounds differently from this operator's loop, so it cannot be exact");
  }
}

}  // namespace scanjit
