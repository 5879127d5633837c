// Asks the driver about GPUs and about pointers.
#include "runtime/cuda/device.hpp"

#include <link.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <utility>

#include "runtime/cuda/driver.hpp"

namespace scanjit::runtime::cuda {
namespace {

Device describe(int ordinal) {
  const CUdevice device = device_handle(ordinal);
  const auto attribute = [device](CUdevice_attribute which) {
    int value = 0;
    check(driver().cuDeviceGetAttribute(&value, which, device), "describe the GPU");
    return value;
  };
  std::array<char, 256> name{};
  std::size_t memory_bytes = 0;
  check(driver().cuDeviceGetName(name.data(), name.size() - 1, device), "name the GPU");
  check(driver().cuDeviceTotalMem(&memory_bytes, device), "measure the GPU's memory");
  return {.ordinal = ordinal,
          .name = name.data(),
          .architecture = 10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                          attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
          .multiprocessors = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
          .memory_bytes = memory_bytes,
          .shared_bytes = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR)};
}

std::vector<Device> list_devices() {
  int count = 0;
  check(driver().cuDeviceGetCount(&count), "count the GPUs");
  if (count == 0) throw Failure(Failure::Cause::Unavailable, "the NVIDIA driver finds no GPU");
  std::vector<Device> found;
  found.reserve(count);
  for (int ordinal = 0; ordinal < count; ++ordinal) found.push_back(describe(ordinal));
  return found;
}

std::uint64_t libraries_ever_loaded() {
  std::uint64_t count = 0;
  ::dl_iterate_phdr(
      [](dl_phdr_info* first, std::size_t /*size*/, void* out) {
        *static_cast<std::uint64_t*>(out) = first->dlpi_adds;
        return 1;
      },
      &count);
  return count;
}

using PointerQuery = decltype(&::cuPointerGetAttributes);

/// Null unless somebody has loaded the driver.
PointerQuery pointer_query() {
  static std::atomic<PointerQuery> query = nullptr;
  if (query != nullptr) return query;

  // Even RTLD_NOLOAD searches the disk, so look again only once another library has been loaded.
  thread_local std::uint64_t searched = 0;
  const std::uint64_t loaded = libraries_ever_loaded();
  if (std::exchange(searched, loaded) == loaded) return nullptr;
  if (void* library = ::dlopen(kDriverName, RTLD_LAZY | RTLD_NOLOAD)) {
    query = reinterpret_cast<PointerQuery>(::dlsym(library, "cuPointerGetAttributes"));
  }
  return query;
}

}  // namespace

const std::vector<Device>& devices() {
  static const auto& all = *new std::vector(list_devices());  // Outlives static destructors.
  return all;
}

std::optional<int> device_holding(const void* pointer) {
  const PointerQuery query = pointer_query();
  if (query == nullptr) return {};

  unsigned type = 0;
  unsigned managed = 0;
  int ordinal = 0;
  std::array attributes{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
  std::array<void*, attributes.size()> answers{&type, &managed, &ordinal};
  const CUresult status =
      query(attributes.size(), attributes.data(), answers.data(), to_address(pointer));
  if (status != CUDA_SUCCESS || (type != CU_MEMORYTYPE_DEVICE && managed == 0)) return {};
  return std::max(ordinal, 0);  // Managed memory need not belong to any one GPU.
}

}  // namespace scanjit::runtime::cuda
