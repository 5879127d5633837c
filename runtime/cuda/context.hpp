// Choosing a CUDA context for a call, and leaving the caller's as it was.
#pragma once

#include <cuda.h>

namespace scanjit::runtime::cuda {

/// A context that its owner may destroy or reset at any time, with all that was made in it.
struct Context {
  CUcontext handle = nullptr;
  unsigned long long id = 0;  ///< Handles are reused. Ids never are.
};

/// Memory that dies with the context that allocated it. Asking about the memory is the safe way to
/// learn of that: any use of a destroyed context's handle, even a query, is undefined.
class Witness {
 public:
  explicit Witness(const void* memory);

  [[nodiscard]] bool is_alive() const;

 private:
  const void* memory_;
  unsigned long long allocation_;  ///< Addresses are reused. The driver's ids never are.
};

/// Retained for the life of the process, and again after a device reset.
Context primary_context(int device);

/// Makes a context current on this thread for its own lifetime. It also lets the thread make calls,
/// such as querying an event, that would otherwise spoil any graph being captured in the process.
class ContextScope {
 public:
  explicit ContextScope(const Context& context);
  ~ContextScope();
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;

 private:
  bool pushed_ = false;
  CUstreamCaptureMode other_mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

/// The stream's own context, else the caller's if that is on `device`, else the primary one.
/// Throws `Failure` if the stream is on another device.
Context context_for(int device, CUstream stream = nullptr);

}  // namespace scanjit::runtime::cuda
