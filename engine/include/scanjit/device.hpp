// Where scans run.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "scanjit/api.hpp"

namespace scanjit {

class Device {
 public:
  static constexpr Device cpu() { return {false, 0}; }
  static constexpr Device cuda(int ordinal = 0) { return {true, ordinal}; }

  [[nodiscard]] constexpr bool is_cuda() const { return is_cuda_; }
  [[nodiscard]] constexpr int ordinal() const { return ordinal_; }
  bool operator==(const Device&) const = default;

 private:
  constexpr Device(bool is_cuda, int ordinal) : is_cuda_(is_cuda), ordinal_(ordinal) {}

  bool is_cuda_;
  int ordinal_;
};

/// `cpu` or `cuda:0`.
SCANJIT_API std::string to_string(Device device);

struct DeviceInfo {
  Device device = Device::cpu();
  std::string name{};
  std::string architecture{};  ///< `cpu`, or such as `sm_90`.
  int processors = 0;          ///< Threads of a CPU, multiprocessors of a GPU.
  std::size_t memory_bytes = 0;
};

struct Machine {
  std::vector<DeviceInfo> devices{};  ///< The CPU, then every GPU that can run a scan.
  std::string why_no_gpu{};           ///< Empty if one can.
  std::string nvrtc_version{};        ///< Empty if NVRTC cannot be opened.
};

/// Initialises the CUDA driver, if there is one.
SCANJIT_API Machine inspect_machine();

/// The library's release, such as `0.1.0`.
SCANJIT_API const char* version();

}  // namespace scanjit
