// The options that say where a scan runs.
#pragma once

#include <optional>
#include <string>

#include "scanjit/device.hpp"

namespace scanjit::cli {

/// None for `auto`. Throws `BadUsage`.
std::optional<Device> parse_device(const std::string& text);

/// The device asked for, which must be usable; or else the first usable GPU, or the CPU.
Device choose_device(std::optional<Device> wanted);
/// What `auto` takes.
DeviceInfo preferred_device();

}  // namespace scanjit::cli
