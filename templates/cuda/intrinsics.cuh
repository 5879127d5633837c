// All that the kernels need of CUDA. Tests replace this one file to run them on the CPU.
#pragma once

#include "templates/common/types.hpp"

#define SCANJIT_KERNEL(threads, blocks) \
  extern "C" __global__ __launch_bounds__(threads, blocks) void
#define SCANJIT_ARGUMENT(Type) const __grid_constant__ Type

namespace scanjit::kernel {

inline int thread_index() { return threadIdx.x; }
inline int64_t grid_index() { return int64_t{blockIdx.x} * blockDim.x + threadIdx.x; }
inline int64_t grid_size() { return int64_t{gridDim.x} * blockDim.x; }

inline void sync_block() { __syncthreads(); }
inline void sync_warp() { __syncwarp(); }
inline uint32_t ballot(bool vote) { return __ballot_sync(~0U, vote); }
/// `lane` is taken modulo 32.
inline uint32_t shuffle_word(uint32_t word, int lane) { return __shfl_sync(~0U, word, lane); }

/// The block's one `T`, uninitialised.
template <class T>
T& block_shared() {
  __shared__ T shared;
  return shared;
}

inline char* dynamic_shared() {
  extern __shared__ __align__(128) char bytes[];
  return bytes;
}

inline uint32_t fetch_increment(uint32_t* counter) { return atomicAdd(counter, 1); }
inline void increment(uint64_t* counter) {
  atomicAdd(reinterpret_cast<unsigned long long*>(counter), 1);
}
inline void set_bits(uint32_t* word, uint32_t bits) { atomicOr(word, bits); }

/// Two aligned words that other blocks see without a fence. Each is atomic; the pair is not.
inline void store_pair(uint64_t* to, uint64_t first, uint64_t second) {
  asm volatile("st.relaxed.gpu.global.v2.u64 [%0], {%1, %2};" ::"l"(to), "l"(first), "l"(second)
               : "memory");
}
inline void load_pair(const uint64_t* from, uint64_t& first, uint64_t& second) {
  asm volatile("ld.relaxed.gpu.global.v2.u64 {%0, %1}, [%2];"
               : "=l"(first), "=l"(second)
               : "l"(from)
               : "memory");
}

/// Starts a copy from global to shared memory, which `await_copies` completes.
template <class T>
void copy_async(T* to, const T* from) {
#if __CUDA_ARCH__ >= 800
  const auto shared = static_cast<uint32_t>(__cvta_generic_to_shared(to));
  if constexpr (sizeof(T) == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared), "l"(from) : "memory");
    return;
  } else if constexpr (sizeof(T) >= 4) {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(shared), "l"(from),
                 "n"(sizeof(T))
                 : "memory");
    return;
  }
#endif
  *to = *from;
}

inline void await_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

}  // namespace scanjit::kernel
