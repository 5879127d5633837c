// `scanjit devices`: lists where scans can run, and says why if no GPU is among them.
#include <fmt/core.h>

#include "engine/cli/commands/commands.hpp"
#include "engine/cli/console.hpp"
#include "engine/files/wording.hpp"

namespace scanjit::cli {
namespace {

std::string describe(const DeviceInfo& info) {
  const bool gpu = info.device.is_cuda();
  std::string line = fmt::format("{:<8}{}, ", to_string(info.device), info.name);
  if (gpu) line += info.architecture + ", ";
  line += count_of(static_cast<std::size_t>(info.processors), gpu ? "multiprocessor" : "thread");
  if (info.memory_bytes > 0) {
    line += fmt::format(", {:.1f} GiB", static_cast<double>(info.memory_bytes) / (1 << 30));
  }
  return line + '\n';
}

}  // namespace

void list_devices() {
  const Machine machine = inspect_machine();
  std::string text;
  for (const DeviceInfo& info : machine.devices) text += describe(info);
  text += '\n';
  if (!machine.why_no_gpu.empty()) text += fmt::format("No usable GPU: {}\n", machine.why_no_gpu);
  text += fmt::format("NVRTC: {}\n",
                      machine.nvrtc_version.empty() ? "not found" : machine.nvrtc_version);
  print(text);
}

}  // namespace scanjit::cli
