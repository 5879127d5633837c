// The GPUs of this machine, and which of them holds a piece of memory.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace scanjit::runtime::cuda {

/// Turing.
inline constexpr int kOldestArchitecture = 75;

struct Device {
  int ordinal = 0;
  std::string name{};
  int architecture = 0;  ///< 90 for sm_90.
  int multiprocessors = 0;
  std::size_t memory_bytes = 0;
  int shared_bytes = 0;  ///< On one multiprocessor. 0 where there is no device to ask.
};

/// Initialises the driver. Throws `Failure` with the reason if there is no usable GPU.
const std::vector<Device>& devices();

/// The ordinal of the GPU whose device or managed memory `pointer` is in; none for host memory.
/// Never initialises the driver: a process that has not done so has no device memory.
std::optional<int> device_holding(const void* pointer);

}  // namespace scanjit::runtime::cuda
