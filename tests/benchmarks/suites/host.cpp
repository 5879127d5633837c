// What the host spends: on compiling, on a start from the disk cache, and on a warm run.
#include <unistd.h>

#include <filesystem>

#include "tests/benchmarks/measure.hpp"

namespace scanjit::bench {
namespace {

/// Of one call among many, few enough that the stream's queue never fills.
double enqueue_ms(const Launch& launch) {
  constexpr int kCalls = 20;
  launch();
  require(cudaDeviceSynchronize());
  const double ms = median_host_ms([&] {
    for (int call = 0; call < kCalls; ++call) launch();
  });
  require(cudaDeviceSynchronize());
  return ms / kCalls;
}

double start_from_disk_ms(const std::string& source, const Request& request) {
  const auto folder =
      std::filesystem::temp_directory_path() / ("scanjit-bench-" + std::to_string(::getpid()));
  const auto start = [&] { Engine({.cache_folder = folder}).compile(source).prepare(request); };
  start();
  const double ms = median_host_ms(start);
  std::filesystem::remove_all(folder);
  return ms;
}

}  // namespace

void time_host(Session& session) {
  const Dataset data(1 << 16);
  Request request = request_for(data.problem());
  const std::vector<Workload> workloads = all_workloads();
  const std::string& source = workloads.front().source;
  session.note({"The first compile, which loads NVRTC", cold_compile_ms(source, request)});
  for (const Workload& workload : workloads) {
    session.note(
        {"A cold compile of " + workload.name, median_cold_compile_ms(workload.source, request)});
  }
  session.note({"A start from the disk cache", start_from_disk_ms(source, request)});

  const Scan scan = session.engine().compile(source);
  session.note({"Launching an empty kernel", enqueue_ms(launch_nothing)});
  session.note({"Enqueuing CUB's scan", enqueue_ms(cub_scan(data.problem()).launch)});
  session.note({"Enqueuing a warm run", enqueue_ms([&] { scan.run(request); })});
  const Array scratch(Type::UInt8, scan.scratch_bytes(request, Device::cuda()), Device::cuda());
  request.scratch = ScratchBuffer{scratch.data(), scratch.size()};
  session.note({"Enqueuing a warm run, given scratch", enqueue_ms([&] { scan.run(request); })});
}

}  // namespace scanjit::bench
