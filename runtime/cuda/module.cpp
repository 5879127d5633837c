// Loads a cubin as a CUDA library, which belongs to no one context.
#include "runtime/cuda/module.hpp"

#include <fmt/core.h>

#include <mutex>
#include <utility>
#include <vector>

#include "runtime/cuda/context.hpp"
#include "runtime/cuda/driver.hpp"

namespace scanjit::runtime::cuda {
namespace {

/// Only ever raises the limit, since an earlier caller may still be launching with more.
void allow_shared_memory(CUkernel kernel, CUdevice device, int bytes) {
  constexpr auto kLimit = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
  int allowed = 0;
  check(driver().cuKernelGetAttribute(&allowed, kLimit, kernel, device), "describe a kernel");
  if (bytes <= allowed) return;
  check(driver().cuKernelSetAttribute(kLimit, bytes, kernel, device),
        fmt::format("give a kernel {} bytes of shared memory", bytes).c_str());
}

/// Unloading may wait for the whole device, and a module can be dropped in the middle of another's
/// run. So dropped ones wait for the next load, which may wait for the device anyway.
class Dropped {
 public:
  void add(CUlibrary library) {
    const std::scoped_lock lock(mutex_);
    libraries_.push_back(library);
  }

  void unload() {
    std::unique_lock lock(mutex_);
    const std::vector<CUlibrary> libraries = std::exchange(libraries_, {});
    lock.unlock();
    for (CUlibrary library : libraries) driver().cuLibraryUnload(library);
  }

 private:
  std::mutex mutex_;
  std::vector<CUlibrary> libraries_;
};

Dropped& dropped() {
  static auto& all = *new Dropped;  // Outlives static destructors.
  return all;
}

}  // namespace

struct Module::Library {
  std::string cubin;
  std::mutex mutex;
  CUlibrary handle = nullptr;
};

Module::Module(std::string cubin) : library_(std::make_unique<Library>()) {
  library_->cubin = std::move(cubin);
}

Module::~Module() {
  if (library_->handle != nullptr) dropped().add(library_->handle);
}

Kernel Module::kernel(const char* name, int device, int shared_bytes) const {
  const ContextScope scope(context_for(device));
  const std::scoped_lock lock(library_->mutex);
  if (library_->handle == nullptr) {
    dropped().unload();
    CUlibrary loaded = nullptr;
    check(driver().cuLibraryLoadData(&loaded, library_->cubin.data(), nullptr, nullptr, 0, nullptr,
                                     nullptr, 0),
          "load a module");
    library_->handle = loaded;
  }

  CUkernel kernel = nullptr;
  check(driver().cuLibraryGetKernel(&kernel, library_->handle, name),
        fmt::format("find the kernel '{}'", name).c_str());
  CUfunction in_this_context = nullptr;  // Asking for it is what ends lazy loading.
  check(driver().cuKernelGetFunction(&in_this_context, kernel), "load a kernel");
  allow_shared_memory(kernel, device_handle(device), shared_bytes);
  return {kernel};
}

}  // namespace scanjit::runtime::cuda
