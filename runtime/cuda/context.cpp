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

/// 0 for memory that the driver does not know.
unsigned long long allocation_at(const void* memory) {
  CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_BUFFER_ID;
  unsigned long long id = 0;
  void* answer = &id;
  driver().cuPointerGetAttributes(1, &attribute, &answer, to_address(memory));
  return id;
}

/// Fills in the id of a context that is current or retained. False if it has been shut down.
bool refresh(Context& context) {
  return context.handle != nullptr &&
         driver().cuCtxGetId(context.handle, &context.id) == CUDA_SUCCESS;
}

}  // namespace

Witness::Witness(const void* memory) : memory_(memory), allocation_(allocation_at(memory)) {}

bool Witness::is_alive() const { return allocation_at(memory_) == allocation_; }

Context primary_context(int device) {
  static std::mutex mutex;
  static auto& retained = *new std::map<int, Context>;  // Outlives static destructors.
  const std::scoped_lock lock(mutex);
  Context& context = retained[device];
  if (!refresh(context)) {
    CUcontext handle = nullptr;
    check(driver().cuDevicePrimaryCtxRetain(&handle, device_handle(device)), "create a context");
    context = identify(handle);
  }
  return context;
}

ContextScope::ContextScope(const Context& context) {
  CUcontext current = nullptr;
  check(driver().cuCtxGetCurrent(&current), "find the current context");
  pushed_ = current != context.handle;
  if (pushed_) check(driver().cuCtxPushCurrent(context.handle), "switch context");
  driver().cuThreadExchangeStreamCaptureMode(&other_mode_);
}

ContextScope::~ContextScope() {
  driver().cuThreadExchangeStreamCaptureMode(&other_mode_);
  CUcontext popped = nullptr;
  if (pushed_) driver().cuCtxPopCurrent(&popped);
}

Context context_for(int device, CUstream stream) {
  if (is_default(stream)) {
    Context callers;
    check(driver().cuCtxGetCurrent(&callers.handle), "find the current context");
    const bool usable = refresh(callers) && current_context_is_on(device);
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
