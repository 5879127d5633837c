// What this machine can run scans on.
#include "scanjit/device.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "engine/core/convert.hpp"
#include "runtime/cuda/device.hpp"
#include "runtime/cuda/nvrtc.hpp"
#include "runtime/failure.hpp"
#include "runtime/host/workers.hpp"

namespace scanjit {
namespace {

DeviceInfo inspect_cpu() {
  return {
      .name = "CPU",
      .architecture = "cpu",
      .processors = runtime::host::Workers(0).threads(),
      .memory_bytes = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE))};
}

void add_gpus(Machine& machine) {
  machine.nvrtc_version = runtime::cuda::nvrtc_version();
  const std::vector<int> known = runtime::cuda::nvrtc_architectures();
  for (const runtime::cuda::Device& gpu : runtime::cuda::devices()) {
    const std::string architecture = fmt::format("sm_{}", gpu.architecture);
    if (std::ranges::binary_search(known, gpu.architecture)) {
      machine.devices.push_back({Device::cuda(gpu.ordinal), gpu.name, architecture,
                                 gpu.multiprocessors, gpu.memory_bytes});
    } else if (gpu.architecture < runtime::cuda::kOldestArchitecture) {
      machine.why_no_gpu = fmt::format("the {} ({}) is older than Turing (sm_{})", gpu.name,
                                       architecture, runtime::cuda::kOldestArchitecture);
    } else {
      machine.why_no_gpu = fmt::format("NVRTC {} cannot compile for the {} ({})",
                                       machine.nvrtc_version, gpu.name, architecture);
    }
  }
  if (machine.devices.size() > 1) machine.why_no_gpu.clear();
}

}  // namespace

std::string to_string(Device device) {
  return device.is_cuda() ? fmt::format("cuda:{}", device.ordinal()) : "cpu";
}

Machine inspect_machine() {
  return engine::guarded([] {
    Machine machine{.devices = {inspect_cpu()}};
    try {
      add_gpus(machine);
    } catch (const runtime::Failure& failure) {
      machine.why_no_gpu = failure.what();
    }
    return machine;
  });
}

}  // namespace scanjit
