// The memory and the stream that arranging works with.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>

#include "runtime/cuda/device.hpp"
#include "runtime/failure.hpp"

namespace scanjit::engine {

inline constexpr int kThreads = 256;
inline constexpr int kLanes = 32;
inline constexpr unsigned kAllLanes = ~0U;

__device__ inline std::int64_t thread_index() {
  return std::int64_t{blockIdx.x} * kThreads + threadIdx.x;
}
__device__ inline std::int64_t thread_count() { return std::int64_t{gridDim.x} * kThreads; }

inline void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Or CUB would find it again in the next run.
  throw runtime::Failure(
      runtime::Failure::Cause::Device,
      std::string("CUDA could not arrange the segments: ") + cudaGetErrorString(status));
}

/// With no memory, it launches nothing and only adds up what is asked for. So the size of the work
/// comes from the same code as the work.
class Launcher {
 public:
  Launcher(void* memory, int device, cudaStream_t stream)
      : memory_(static_cast<std::byte*>(memory)),
        multiprocessors_(runtime::cuda::devices().at(device).multiprocessors),
        stream_(stream) {}

  [[nodiscard]] std::size_t bytes() const { return peak_; }

  template <class T>
  T* take(std::size_t count) {
    constexpr std::size_t kAlignment = 128;
    T* const taken = memory_ == nullptr ? nullptr : reinterpret_cast<T*>(memory_ + used_);
    used_ += (count * sizeof(T) + kAlignment - 1) / kAlignment * kAlignment;
    peak_ = std::max(peak_, used_);
    return taken;
  }

  /// Calls `algorithm(storage, bytes, stream)` in CUB's two phases.
  template <class Algorithm>
  void call(const Algorithm& algorithm) {
    std::size_t bytes = 0;
    check(algorithm(nullptr, bytes, stream_));
    const std::size_t before = used_;
    void* const storage = take<std::byte>(bytes);
    used_ = before;
    if (memory_ != nullptr) check(algorithm(storage, bytes, stream_));
  }

  /// `kernel` must loop, since it may get fewer than `threads`.
  template <class... Parameters, class... Arguments>
  void launch(void (*kernel)(Parameters...), std::int64_t threads, Arguments... arguments) {
    constexpr std::int64_t kMostBlocks = 1 << 16;
    start(kernel, std::min(threads / kThreads + 1, kMostBlocks), false, arguments...);
  }

  /// One block on each multiprocessor, which may wait for each other.
  template <class... Parameters, class... Arguments>
  void launch_together(void (*kernel)(Parameters...), Arguments... arguments) {
    start(kernel, multiprocessors_, true, arguments...);
  }

 private:
  template <class Kernel, class... Arguments>
  void start(Kernel kernel, unsigned blocks, bool cooperative, Arguments... arguments) {
    if (memory_ == nullptr) return;
    cudaLaunchAttribute attribute{};
    attribute.id = cudaLaunchAttributeCooperative;
    attribute.val.cooperative = cooperative;
    const cudaLaunchConfig_t config{blocks, kThreads, 0, stream_, &attribute, 1};
    check(cudaLaunchKernelEx(&config, kernel, arguments...));
  }

  std::byte* memory_;
  int multiprocessors_;
  cudaStream_t stream_;
  std::size_t used_ = 0;
  std::size_t peak_ = 0;
};

}  // namespace scanjit::engine
