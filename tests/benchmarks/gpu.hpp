// Errors, memory and events of the CUDA runtime, in C++ form.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <memory>
#include <stdexcept>
#include <string>

namespace scanjit::bench {

inline void require(cudaError_t status) {
  if (status != cudaSuccess) {
    throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(status));
  }
}

template <class T>
using Buffer = std::unique_ptr<T[], cudaError_t (*)(void*)>;

template <class T>
Buffer<T> device_buffer(std::size_t size) {
  void* memory = nullptr;
  require(cudaMalloc(&memory, size * sizeof(T)));
  return {static_cast<T*>(memory), cudaFree};
}

template <class T>
Buffer<T> pinned_buffer(std::size_t size) {
  void* memory = nullptr;
  require(cudaMallocHost(&memory, size * sizeof(T)));
  return {static_cast<T*>(memory), cudaFreeHost};
}

template <class T>
void transfer(T* to, const T* from, std::size_t size) {
  require(cudaMemcpy(to, from, size * sizeof(T), cudaMemcpyDefault));
}

/// Makes the first call of CUB's two, and allocates, so that neither is timed.
template <class Algorithm>
auto with_scratch(Algorithm algorithm) {
  std::size_t bytes = 0;
  require(algorithm(nullptr, bytes));
  const std::shared_ptr<char[]> scratch = device_buffer<char>(bytes);
  return [=]() mutable { require(algorithm(scratch.get(), bytes)); };
}

using Event = std::unique_ptr<CUevent_st, cudaError_t (*)(cudaEvent_t)>;

inline Event make_event() {
  cudaEvent_t event = nullptr;
  require(cudaEventCreate(&event));
  return {event, cudaEventDestroy};
}

}  // namespace scanjit::bench
