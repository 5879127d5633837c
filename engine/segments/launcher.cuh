// The memory and the stream that arranging works with.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>

#include "runtime/cuda/device.hpp"
#include "runtime/failure.hpp"
#include "templates/common/verdict.hpp"

namespace scanjit::engine {

inline constexpr int kThreads = 256;
inline constexpr int kLanes = 32;
inline constexpr unsigned kAllLanes = ~0U;

__device__ inline std::int64_t thread_index() {
  return std::int64_t{blockIdx.x} * kThreads + threadIdx.x;
}
__device__ inline std::int64_t thread_count() { return std::int64_t{gridDim.x} * kThreads; }

/// Calls `store(index, load(index))` for each index below `count`, with several loads in flight.
template <class Load, class Store>
__device__ void for_each_batched(std::int64_t count, Load load, Store store) {
  constexpr int kBatch = 8;
  for (std::int64_t first = std::int64_t{blockIdx.x} * kThreads * kBatch + threadIdx.x;
       first < count; first += thread_count() * kBatch) {
    decltype(load(first)) values[kBatch];
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      if (first + i * kThreads < count) values[i] = load(first + i * kThreads);
    }
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      if (first + i * kThreads < count) store(first + i * kThreads, values[i]);
    }
  }
}

__device__ inline bool needs_sorting(const kernel::Verdict* verdict) {
  return verdict->fault == kernel::Fault::None && !verdict->packed;
}

inline void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Or CUB would find it again in the next run.
  throw runtime::Failure(
      runtime::Failure::Cause::Device,
      std::string("CUDA could not arrange the segments: ") + cudaGetErrorString(status));
}

/// One that `measures` launches nothing, and only adds up what is asked for. So the size of the
/// work comes from the same code as the work.
class Launcher {
 public:
  /// Gives back the memory that is taken while it lives.
  class Scope {
   public:
    explicit Scope(Launcher& launcher) : launcher_(launcher), used_(launcher.used_) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { launcher_.used_ = used_; }

   private:
    Launcher& launcher_;
    std::size_t used_;
  };

  Launcher(int device, void* stream, void* memory = nullptr, bool measures = false)
      : memory_(static_cast<std::byte*>(memory)),
        measures_(measures),
        multiprocessors_(runtime::cuda::devices().at(device).multiprocessors),
        stream_(static_cast<cudaStream_t>(stream)) {}

  [[nodiscard]] std::size_t bytes() const { return peak_; }

  template <class T>
  T* take(std::size_t count) {
    constexpr std::size_t kAlignment = 128;
    T* const taken = memory_ == nullptr ? nullptr : reinterpret_cast<T*>(memory_ + used_);
    used_ += (count * sizeof(T) + kAlignment - 1) / kAlignment * kAlignment;
    peak_ = std::max(peak_, used_);
    return taken;
  }

  template <class T>
  T* take_zeros(std::size_t count) {
    T* const taken = take<T>(count);
    if (!measures_) check(cudaMemsetAsync(taken, 0, count * sizeof(T), stream_));
    return taken;
  }

  /// Calls `algorithm(storage, bytes, stream)` in CUB's two phases.
  template <class Algorithm>
  void call(const Algorithm& algorithm) {
    std::size_t bytes = 0;
    check(algorithm(nullptr, bytes, stream_));
    const Scope scope(*this);
    void* const storage = take<std::byte>(bytes);
    if (!measures_) check(algorithm(storage, bytes, stream_));
  }

  /// No more than are resident at once, so that a kernel with nothing to do costs little.
  [[nodiscard]] int blocks_for(std::int64_t threads) const {
    return static_cast<int>(std::min<std::int64_t>(threads / kThreads + 1, 8L * multiprocessors_));
  }

  /// `kernel` must loop, since it may get fewer than `threads`.
  template <class... Parameters, class... Arguments>
  void launch(void (*kernel)(Parameters...), std::int64_t threads, Arguments... arguments) {
    start(kernel, blocks_for(threads), false, arguments...);
  }

  /// One block on each multiprocessor, which may wait for each other.
  template <class... Parameters, class... Arguments>
  void launch_together(void (*kernel)(Parameters...), Arguments... arguments) {
    start(kernel, multiprocessors_, true, arguments...);
  }

 private:
  template <class Kernel, class... Arguments>
  void start(Kernel kernel, unsigned blocks, bool cooperative, Arguments... arguments) {
    if (measures_) return;
    cudaLaunchAttribute attribute{};
    attribute.id = cudaLaunchAttributeCooperative;
    attribute.val.cooperative = cooperative;
    const cudaLaunchConfig_t config{blocks, kThreads, 0, stream_, &attribute, 1};
    check(cudaLaunchKernelEx(&config, kernel, arguments...));
  }

  std::byte* memory_;
  bool measures_;
  int multiprocessors_;
  cudaStream_t stream_;
  std::size_t used_ = 0;
  std::size_t peak_ = 0;
};

}  // namespace scanjit::engine
