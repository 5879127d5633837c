// The C API's engines, scans and results.
#include <deque>
#include <vector>

#include "engine/c/arguments.hpp"
#include "engine/c/boundary.hpp"
#include "scanjit/times.hpp"

namespace scanjit::c {
namespace {

/// An analysis as C structs, which point into it and into this object.
class AnalysisView {
 public:
  explicit AnalysisView(const Analysis& analysis)
      : inputs_(fields(analysis.inputs)),
        outputs_(fields(analysis.outputs)),
        state_(fields(analysis.state)) {
    for (const auto& [name, type, value] : analysis.parameters) {
      parameters_.push_back({name.c_str(), to_c(type), {}});
      if (value) parameters_.back().default_value = {to_c(value->type()), value->data()};
    }
    for (const Stage& stage : analysis.stages) {
      auto& names = stage_state_.emplace_back();
      for (const std::string& name : stage.state) names.push_back(name.c_str());
      stages_.push_back({stage.family.c_str(), stage.summary.c_str(), names.data(), names.size()});
    }
    for (const Diagnostic& each : analysis.diagnostics) diagnostics_.push_back(to_c(each));
    for (const Diagnostic& each : analysis.advice) advice_.push_back(to_c(each));
    view_ = {.struct_size = sizeof view_,
             .parallel = analysis.parallel,
             .compacts = analysis.compacts,
             .reason = analysis.reason.c_str(),
             .start = analysis.start.c_str(),
             .inputs = inputs_.data(),
             .input_count = inputs_.size(),
             .outputs = outputs_.data(),
             .output_count = outputs_.size(),
             .state = state_.data(),
             .state_count = state_.size(),
             .parameters = parameters_.data(),
             .parameter_count = parameters_.size(),
             .stages = stages_.data(),
             .stage_count = stages_.size(),
             .diagnostics = diagnostics_.data(),
             .diagnostic_count = diagnostics_.size(),
             .advice = advice_.data(),
             .advice_count = advice_.size(),
             .skips_rows = analysis.skips_rows};
  }
  AnalysisView(const AnalysisView&) = delete;

  [[nodiscard]] const scanjit_analysis* get() const { return &view_; }

 private:
  static std::vector<scanjit_field> fields(const std::vector<Field>& all) {
    std::vector<scanjit_field> fields;
    fields.reserve(all.size());
    for (const Field& field : all) fields.push_back({field.name.c_str(), to_c(field.type), {}});
    return fields;
  }

  std::vector<scanjit_field> inputs_, outputs_, state_, parameters_;
  std::deque<std::vector<const char*>> stage_state_;
  std::vector<scanjit_stage> stages_;
  std::vector<scanjit_diagnostic> diagnostics_;
  std::vector<scanjit_diagnostic> advice_;
  scanjit_analysis view_{};
};

void write_stats(const Stats& stats, scanjit_stats* wanted, std::size_t rows = 0,
                 std::size_t segments = 0) {
  static_assert(static_cast<int>(CacheResult::Memory) == SCANJIT_CACHE_MEMORY);
  scanjit_stats known{
      .struct_size = 0,
      .device = stats.device.is_cuda() ? stats.device.ordinal() : SCANJIT_DEVICE_CPU,
      .strategy = static_cast<std::int32_t>(stats.strategy),
      .cache = static_cast<std::int32_t>(stats.cache),
      .compile_ms = stats.compile_ms,
      .rows = rows,
      .segments = segments,
      .repaired = stats.repaired,
      .kernel = {},
      .reason = {},
      .serial_rows = stats.serial_rows};
  stats.kernel.copy(known.kernel, sizeof known.kernel - 1);
  stats.reason.copy(known.reason, sizeof known.reason - 1);
  write_sized(known, wanted, "stats");
}

}  // namespace
}  // namespace scanjit::c

using namespace scanjit;
using namespace scanjit::c;

struct scanjit_engine {
  Engine engine;
};

struct scanjit_scan {
  Scan scan;
  AnalysisView analysis{scan.analysis()};
};

struct scanjit_result {
  std::optional<Result> result;  ///< Allocated before the run, so that a launched run cannot fail.
};

const Scan& scanjit::c::scan_of(const scanjit_scan* scan) { return required(scan, "scan").scan; }

const char* scanjit_version() { return SCANJIT_VERSION; }

scanjit_status scanjit_ticks_in(const char* duration, const char* unit, int64_t* ticks) {
  return attempt(
      [&] { required(ticks, "ticks") = ticks_in(text(duration, "duration"), text(unit, "unit")); });
}

scanjit_status scanjit_engine_create(const scanjit_engine_options* options,
                                     scanjit_engine** engine) {
  return attempt([&] {
    required(engine, "engine") = nullptr;
    *engine = new scanjit_engine{Engine(from_c(options))};
  });
}

void scanjit_engine_destroy(scanjit_engine* engine) { delete engine; }

scanjit_status scanjit_engine_cache_counters(const scanjit_engine* engine,
                                             scanjit_cache_counters* counters) {
  return attempt([&] {
    const auto [memory_hits, disk_hits, misses] =
        required(engine, "engine").engine.cache_counters();
    write_sized({0, memory_hits, disk_hits, misses}, &required(counters, "counters"), "counters");
  });
}

scanjit_status scanjit_compile(const scanjit_engine* engine, const char* source,
                               const scanjit_options* options, scanjit_scan** scan) {
  return attempt([&] {
    required(scan, "scan") = nullptr;
    *scan = new scanjit_scan{
        required(engine, "engine").engine.compile(text(source, "source"), from_c(options))};
  });
}

void scanjit_scan_destroy(scanjit_scan* scan) { delete scan; }

const scanjit_analysis* scanjit_scan_analysis(const scanjit_scan* scan) {
  return scan != nullptr ? scan->analysis.get() : nullptr;
}

namespace {

scanjit_status start(scanjit_result** result, const auto& run) {
  return attempt([&] {
    if (result != nullptr) *result = nullptr;
    auto handle = std::make_unique<scanjit_result>();
    handle->result = run();
    if (result != nullptr) *result = handle.release();
  });
}

}  // namespace

scanjit_status scanjit_run(const scanjit_scan* scan, const scanjit_request* request,
                           scanjit_result** result) {
  return start(result, [&] { return required(scan, "scan").scan.run(from_c(request).request); });
}

scanjit_status scanjit_backward(const scanjit_scan* scan, const scanjit_request* request,
                                const scanjit_gradients* gradients, scanjit_result** result) {
  return start(result, [&] {
    return required(scan, "scan").scan.backward(from_c(request).request, from_c(gradients));
  });
}

scanjit_status scanjit_snapshot_bytes(const scanjit_scan* scan, const scanjit_request* request,
                                      size_t* bytes) {
  return attempt([&] {
    required(bytes, "bytes") = required(scan, "scan").scan.snapshot_bytes(from_c(request).request);
  });
}

scanjit_status scanjit_result_wait(const scanjit_result* result, scanjit_stats* stats) {
  return attempt([&] {
    const Result& run = *required(result, "result").result;
    write_stats(run.stats(), stats, run.rows(), run.segments());
  });
}

void scanjit_result_destroy(scanjit_result* result) { delete result; }

scanjit_status scanjit_prepare(const scanjit_scan* scan, const scanjit_request* request,
                               scanjit_stats* stats) {
  return attempt(
      [&] { write_stats(required(scan, "scan").scan.prepare(from_c(request).request), stats); });
}

scanjit_status scanjit_prepare_for(const scanjit_scan* scan, const char* architecture,
                                   scanjit_stats* stats) {
  return attempt([&] {
    write_stats(required(scan, "scan").scan.prepare_for(text(architecture, "architecture")), stats);
  });
}

scanjit_status scanjit_scratch_bytes(const scanjit_scan* scan, const scanjit_request* request,
                                     int32_t device, size_t* bytes) {
  return attempt([&] {
    if (device < SCANJIT_DEVICE_CPU) refuse("device", "cannot be " + std::to_string(device));
    required(bytes, "bytes") =
        required(scan, "scan")
            .scan.scratch_bytes(from_c(request).request, device == SCANJIT_DEVICE_CPU
                                                             ? Device::cpu()
                                                             : Device::cuda(device));
  });
}
