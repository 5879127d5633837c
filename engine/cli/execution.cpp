// Reads `--device`, and finds the device.
#include "engine/cli/execution.hpp"

#include <algorithm>

#include "engine/cli/failure.hpp"
#include "engine/files/numbers.hpp"
#include "engine/files/wording.hpp"

namespace scanjit::cli {

std::optional<Device> parse_device(const std::string& text) {
  if (text == "auto") return std::nullopt;
  if (text == "cpu") return Device::cpu();
  if (text == "cuda") return Device::cuda();
  constexpr std::string_view kPrefix = "cuda:";
  if (text.starts_with(kPrefix)) {
    const int ordinal = parse_number<int>(text.substr(kPrefix.size())).value_or(-1);
    if (ordinal >= 0) return Device::cuda(ordinal);
  }
  throw BadUsage(fmt::format("--device takes auto, cpu, cuda or cuda:N, not {}", quote(text)));
}

DeviceInfo preferred_device() {
  const std::vector<DeviceInfo> devices = inspect_machine().devices;
  return devices.at(devices.size() > 1 ? 1 : 0);
}

Device choose_device(std::optional<Device> wanted) {
  if (!wanted) return preferred_device().device;
  if (!wanted->is_cuda()) return *wanted;  // Without waking the driver.
  const Machine machine = inspect_machine();
  const auto is_wanted = [&](const DeviceInfo& info) { return info.device == wanted; };
  if (std::ranges::any_of(machine.devices, is_wanted)) return *wanted;
  const std::string why =
      machine.why_no_gpu.empty() ? "it is not among `scanjit devices`" : machine.why_no_gpu;
  throw Error(Error::Kind::System, "no-device",
              fmt::format("cannot run on {}: {}", to_string(*wanted), why));
}

}  // namespace scanjit::cli
