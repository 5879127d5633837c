// Opens the driver, and turns its statuses into failures.
#include "runtime/cuda/driver.hpp"

#include <fmt/core.h>

#include <string>

namespace scanjit::runtime::cuda {
namespace {

std::string describe(const Driver& api, CUresult status) {
  const char* name = nullptr;
  const char* meaning = nullptr;
  if (api.cuGetErrorName(status, &name) != CUDA_SUCCESS ||
      api.cuGetErrorString(status, &meaning) != CUDA_SUCCESS) {
    return fmt::format("error {}", static_cast<int>(status));
  }
  return fmt::format("{} ({})", meaning, name);
}

Driver open_driver() {
  void* library = ::dlopen(kDriverName, RTLD_LAZY);
  if (library == nullptr) {
    throw Failure(Failure::Cause::Unavailable, fmt::format("no NVIDIA driver: {}", ::dlerror()));
  }
  const Driver api{library};
  if (const CUresult status = api.cuInit(0); status != CUDA_SUCCESS) {
    throw Failure(Failure::Cause::Unavailable,
                  "the NVIDIA driver did not start: " + describe(api, status));
  }

  // A driver loads the cubins of its own major version and of earlier ones.
  int version = 0;
  api.cuDriverGetVersion(&version);
  if (version / 1000 < CUDA_VERSION / 1000) {
    throw Failure(Failure::Cause::Unavailable,
                  fmt::format("the NVIDIA driver supports CUDA {}, and this build needs CUDA {}",
                              version / 1000, CUDA_VERSION / 1000));
  }
  return api;
}

}  // namespace

const Driver& driver() {
  static const Driver api = open_driver();
  return api;
}

void check(CUresult status, const char* action) {
  if (status == CUDA_SUCCESS) return;
  throw Failure(
      status == CUDA_ERROR_OUT_OF_MEMORY ? Failure::Cause::OutOfMemory : Failure::Cause::Device,
      fmt::format("CUDA could not {}: {}", action, describe(driver(), status)));
}

CUdevice device_handle(int ordinal) {
  CUdevice device = 0;
  const CUresult status = driver().cuDeviceGet(&device, ordinal);
  if (status == CUDA_ERROR_INVALID_DEVICE) {
    throw Failure(Failure::Cause::Unavailable, fmt::format("there is no GPU {}", ordinal));
  }
  check(status, "find the GPU");
  return device;
}

}  // namespace scanjit::runtime::cuda
