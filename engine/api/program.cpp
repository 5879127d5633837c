// The pipeline as far as a plan: lower, stage, match. engine/dispatch has the rest.
#include "engine/api/program.hpp"

#include <algorithm>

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

const engine::Backend& Engine::Resources::backend_for(Device device) {
  if (!device.is_cuda()) return cpu_;
  const auto& gpus = runtime::cuda::devices();
  if (device.ordinal() < 0 || device.ordinal() >= std::ssize(gpus))
    engine::refuse("device", "there is no device {}", to_string(device));
  return backend_for(gpus[device.ordinal()]);
}

const engine::Backend& Engine::Resources::backend_for(int architecture) {
  // Which kernels can win hardly depends on a GPU's size.
  constexpr int kUsualMultiprocessors = 132;
  if (architecture == 0) return cpu_;
  return backend_for(runtime::cuda::Device{.architecture = architecture,
                                           .multiprocessors = kUsualMultiprocessors});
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
