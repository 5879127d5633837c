// Clocks and medians.
#include "tests/benchmarks/timing.hpp"

#include <algorithm>
#include <chrono>
#include <vector>

#include "scanjit/engine.hpp"
#include "tests/benchmarks/gpu.hpp"

namespace scanjit::bench {
namespace {

constexpr std::size_t kRepeats = 11;
constexpr std::size_t kSlowRepeats = 3;
constexpr double kSlowMs = 50;

double median(std::vector<double> times) {
  std::ranges::sort(times);
  return times[times.size() / 2];
}

double run_ms(const Launch& reset, const Launch& launch) {
  const Event start = make_event();
  const Event stop = make_event();
  reset();
  require(cudaEventRecord(start.get()));
  launch();
  require(cudaEventRecord(stop.get()));
  require(cudaEventSynchronize(stop.get()));
  float ms = 0;
  require(cudaEventElapsedTime(&ms, start.get(), stop.get()));
  return ms;
}

}  // namespace

double median_run_ms(const Problem& problem, const Launch& launch) {
  return median_run_ms(
      [&] { require(cudaMemsetAsync(problem.output, 0xff, problem.rows * sizeof(float))); },
      launch);
}

double median_host_ms(const std::function<void()>& work) {
  std::vector<double> times(kRepeats);
  for (double& ms : times) {
    const auto start = std::chrono::steady_clock::now();
    work();
    ms =
        std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
  }
  return median(times);
}

double median_run_ms(const Launch& reset, const Launch& launch) {
  run_ms(reset, launch);
  std::vector<double> times;
  while (times.size() < kRepeats) {
    times.push_back(run_ms(reset, launch));
    if (times.size() == kSlowRepeats && median(times) > kSlowMs) break;
  }
  return median(times);
}

double cold_compile_ms(const std::string& source, const Request& request) {
  const Engine engine({.cache_max_bytes = 0});
  const auto start = std::chrono::steady_clock::now();
  const Scan scan = engine.compile(source);
  const Stats stats = scan.prepare(request);
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
  if (stats.cache != CacheResult::Miss) throw std::runtime_error("a cold compile hit a cache");
  return time.count();
}

double median_cold_compile_ms(const std::string& source, const Request& request) {
  std::vector<double> times(kSlowRepeats);
  for (double& ms : times) ms = cold_compile_ms(source, request);
  return median(times);
}

}  // namespace scanjit::bench
