// Takes every route through every operator and shape.
#include "tests/benchmarks/measure.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <iterator>

#include "scanjit/scanjit.hpp"
#include "tests/benchmarks/dataset.hpp"
#include "tests/benchmarks/timing.hpp"

namespace scanjit::bench {
namespace {

Request request_for(const Problem& problem) {
  return {.inputs = {{"i", {problem.input, problem.rows}}},
          .outputs = {{"out", {problem.output, problem.rows}}},
          .segments = Segments::offsets({problem.offsets, problem.segments + 1})};
}

std::string describe_machine() {
  cudaDeviceProp gpu{};
  require(cudaGetDeviceProperties(&gpu, 0));
  return fmt::format("{}, scanjit {}, NVRTC {}, CCCL {}", gpu.name, version(),
                     inspect_machine().nvrtc_version, cccl_version());
}

double copy_ms(const Problem& problem) {
  return median_run_ms(problem, [&] {
    require(cudaMemcpyAsync(problem.output, problem.input, problem.rows * sizeof(float),
                            cudaMemcpyDeviceToDevice));
  });
}

/// The problem's bytes over the copy's.
double relative_traffic(const Problem& problem) {
  const std::size_t copied = 2 * problem.rows * sizeof(float);
  const std::size_t offsets = (problem.segments + 1) * sizeof *problem.offsets;
  return static_cast<double>(copied + offsets) / static_cast<double>(copied);
}

Measurement measure_route(const std::string& route, const Launch& launch, Dataset& data) {
  const double ms = median_run_ms(data.problem(), launch);
  return {.route = route, .ms = ms, .error = data.output_error()};
}

Measurement measure_scanjit(const Scan& scan, Dataset& data) {
  const Request request = request_for(data.problem());
  scan.prepare(request);
  std::vector<Result> results;
  Measurement measurement =
      measure_route("scanjit", [&] { results.push_back(scan.run(request)); }, data);
  for (const Result& result : results) measurement.repaired += result.stats().repaired;
  return measurement;
}

void measure_compilations(const Selection& selection, const Request& request, Report& report) {
  report.first_compile_ms = cold_compile_ms(selection.workloads.front().source, request);
  for (const Workload& workload : selection.workloads) {
    report.compilations.push_back(
        {workload.name, median_cold_compile_ms(workload.source, request)});
  }
}

}  // namespace

Report measure(const Selection& selection) {
  // NVRTC keeps a cache of its own, which would hide the cost of a cold compile.
  setenv("CUDA_CACHE_DISABLE", "1", 1);
  Dataset data(selection.rows);
  Report report{.rows = selection.rows};
  if (selection.compile_times) measure_compilations(selection, request_for(data.problem()), report);
  report.machine = describe_machine();
  report.copy_ms = copy_ms(data.problem());

  const Engine engine({.cache_max_bytes = 0});
  std::vector<std::vector<Case>> cases(selection.workloads.size());
  for (const Shape& shape : selection.shapes) {
    data.divide(draw_offsets(shape, selection.rows));
    const Problem problem = data.problem();
    for (std::size_t index = 0; const Workload& workload : selection.workloads) {
      data.expect(workload);
      Case& row = cases[index++].emplace_back(
          Case{.workload = workload.name,
               .shape = shape.name,
               .segments = problem.segments,
               .tolerance = workload.tolerance,
               .limit_ms = report.copy_ms * relative_traffic(problem),
               .scanjit = measure_scanjit(engine.compile(workload.source), data)});
      if (!selection.peers) continue;
      for (const Peer& peer : workload.peers(problem)) {
        row.peers.push_back(measure_route(peer.name, peer.launch, data));
      }
    }
  }
  for (auto& rows : cases) std::ranges::move(rows, std::back_inserter(report.cases));
  return report;
}

}  // namespace scanjit::bench
