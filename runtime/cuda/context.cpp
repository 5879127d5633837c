// Finds, retains and switches contexts.
#include "runtime/cuda/context.hpp"

#include <fmt/core.h>

#include <map>
#include <mutex>

#include "runtime/cuda/driver.hpp"

namespace scanjit::runtime::cuda {
namespace {

Context identify(CUcontext handle) {
  Context context{.handle = handle};
  check(driver().cuCtxGetId(handle, &context.id), "identify the context");
  return context;
}

/// These handles stand for a stream of whichever context is current.
bool is_default(CUstream stream) {
  return stream == nullptr || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD;
}

bool current_context_is_on(int device) {
  CUdevice current = 0;
  return driver().cuCtxGetDevice(&current) == CUDA_SUCCESS && current == device_handle(device);
}

}  // namespace

bool Context::is_alive() const {
  unsigned long long now = 0;
  return handle != nullptr && driver().cuCtxGetId(handle, &now) == CUDA_SUCCESS && now == id;
}

Context primary_context(int device) {
  static std::mutex mutex;
  static auto& retained = *new std::map<int, Context>;  // Outlives static destructors.
  const std::scoped_lock lock(mutex);
  Context& context = retained[device];
  if (!context.is_alive()) {
    CUcontext handle = nullptr;
    check(driver().cuDevicePrimaryCtxRetain(&handle, device_handle(device)), "create a context");
    context = identify(handle);
  }
  return context;
}

ContextScope::ContextScope(const Context& context) {
  CUcontext current = nullptr;
  check(driver().cuCtxGetCurrent(&current), "find the current context");
  if (current == context.handle) return;
  check(driver().cuCtxPushCurrent(context.handle), "switch context");
  pushed_ = true;
}

ContextScope::~ContextScope() {
  CUcontext popped = nullptr;
  if (pushed_) driver().cuCtxPopCurrent(&popped);
}

Context context_for(int device, CUstream stream) {
  if (is_default(stream)) {
    // A current context that has been destroyed is as good as none.
    Context callers;
    const bool usable = current_context_is_on(device) &&
                        driver().cuCtxGetCurrent(&callers.handle) == CUDA_SUCCESS &&
                        driver().cuCtxGetId(callers.handle, &callers.id) == CUDA_SUCCESS;
    return usable ? callers : primary_context(device);
  }

  CUcontext handle = nullptr;
  check(driver().cuStreamGetCtx(stream, &handle), "find the stream's context");
  const Context context = identify(handle);
  const ContextScope scope(context);
  if (!current_context_is_on(device)) {
    throw Failure(Failure::Cause::Device,
                  fmt::format("the stream does not belong to GPU {}, which has the data", device));
  }
  return context;
}

}  // namespace scanjit::runtime::cuda
