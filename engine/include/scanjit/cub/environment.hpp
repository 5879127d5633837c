// Reads a CCCL execution environment. Part of scanjit/cub.hpp.
#pragma once

#include <concepts>
#include <cstddef>
#include <type_traits>

#include "scanjit/cub/call.hpp"

#if __has_include(<cuda/execution.require.h>)
#include <cuda/execution.determinism.h>
#include <cuda/execution.require.h>

#include <cuda/memory_resource>
#include <cuda/stream>

namespace scanjit::detail {

template <class Env>
concept Environment = std::is_class_v<Env> || std::convertible_to<Env, cudaStream_t>;

template <class Resource>
class BorrowedResource final : public MemoryResource {
 public:
  explicit BorrowedResource(Resource& resource) : resource_(resource) {}

  void* allocate(std::size_t bytes, cudaStream_t stream) override {
    try {
      return resource_.allocate(::cuda::stream_ref(stream), bytes, kAlignment);
    } catch (const std::exception& error) {
      throw Error(Error::Kind::System, "out-of-memory", error.what());
    }
  }
  void deallocate(void* memory, std::size_t bytes, cudaStream_t stream) noexcept override {
    resource_.deallocate(::cuda::stream_ref(stream), memory, bytes, kAlignment);
  }

 private:
  static constexpr std::size_t kAlignment = 256;
  Resource& resource_;
};

/// CCCL has no public way to read a requirement back.
template <class Env>
concept WantsSameBitsOnAnyGpu = requires(const Env& env) {
  {
    ::cuda::execution::determinism::__get_determinism(::cuda::execution::__get_requirements(env))
  } -> std::same_as<::cuda::execution::determinism::gpu_to_gpu_t>;
};

/// Every scan is the same from run to run. The loop's own bits are the same on any GPU.
template <class Env>
cudaError_t run_in(const Env& env, const Call& call) {
  cudaStream_t stream = nullptr;
  if constexpr (std::convertible_to<Env, cudaStream_t>) {
    stream = env;
  } else if constexpr (requires { ::cuda::get_stream(env); }) {
    stream = ::cuda::get_stream(env).get();
  }
  if constexpr (requires(Env& own) { ::cuda::mr::get_memory_resource(own); }) {
    Env own = env;  // Allocating may change a resource that the environment holds by value.
    auto&& found = ::cuda::mr::get_memory_resource(own);
    BorrowedResource resource(const_cast<std::remove_cvref_t<decltype(found)>&>(found));
    return call.run(stream, &resource, WantsSameBitsOnAnyGpu<Env>);
  } else {
    return call.run(stream, {}, WantsSameBitsOnAnyGpu<Env>);
  }
}

}  // namespace scanjit::detail

#else

namespace scanjit::detail {

/// This CCCL has no environments.
template <class Env>
concept Environment = std::convertible_to<Env, cudaStream_t>;

inline cudaError_t run_in(cudaStream_t stream, const Call& call) {
  return call.run(stream, {}, false);
}

}  // namespace scanjit::detail

#endif
