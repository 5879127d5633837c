// Plain device allocations and blocking copies.
#include "runtime/cuda/memory.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "runtime/cuda/context.hpp"
#include "runtime/cuda/driver.hpp"

namespace scanjit::runtime::cuda {

std::shared_ptr<void> allocate(int device, std::size_t bytes) {
  const Context context = context_for(device);
  const ContextScope scope(context);
  CUdeviceptr address = 0;
  // An empty array still gets an address, which says what device it is on.
  check(driver().cuMemAlloc(&address, std::max<std::size_t>(bytes, 1)),
        fmt::format("allocate {} bytes", bytes).c_str());

  const auto free = [context, witness = Witness(to_pointer(address))](void* memory) {
    if (!witness.is_alive() || driver().cuCtxPushCurrent(context.handle) != CUDA_SUCCESS) return;
    driver().cuMemFree(to_address(memory));
    CUcontext popped = nullptr;
    driver().cuCtxPopCurrent(&popped);
  };
  return {to_pointer(address), free};
}

void copy(int device, void* to, const void* from, std::size_t bytes) {
  if (bytes == 0) return;
  const ContextScope scope(context_for(device));
  // cuMemcpy would not do: it may return before a copy to the device has finished.
  check(driver().cuMemcpyAsync(to_address(to), to_address(from), bytes, nullptr), "copy memory");
  check(driver().cuStreamSynchronize(nullptr), "copy memory");
}

}  // namespace scanjit::runtime::cuda
