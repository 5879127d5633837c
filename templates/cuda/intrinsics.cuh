// All that the kernels need of CUDA. Tests replace this one file to run them on the CPU.
#pragma once

#include "templates/common/types.hpp"

#define SCANJIT_KERNEL(threads, blocks) \
  extern "C" __global__ __launch_bounds__(threads, blocks) void
#define SCANJIT_ARGUMENT(Type) const __grid_constant__ Type

namespace scanjit::kernel {

inline int thread_index() { return threadIdx.x; }
inline int64_t block_index() { return blockIdx.x; }
inline int block_size() { return blockDim.x; }
inline int64_t block_count() { return gridDim.x; }
inline int64_t grid_index() { return int64_t{blockIdx.x} * blockDim.x + threadIdx.x; }
inline int64_t grid_size() { return int64_t{gridDim.x} * blockDim.x; }

/// Every kernel begins with this. It lets the next one be set up, and waits for the one before.
inline void follow_previous_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents; griddepcontrol.wait;" ::: "memory");
#endif
}

inline void sync_block() { __syncthreads(); }
/// Also a barrier.
inline bool any_in_block(bool vote) { return __syncthreads_or(vote) != 0; }
inline void sync_warp() { __syncwarp(); }
inline uint32_t ballot(bool vote) { return __ballot_sync(~0U, vote); }
/// `lane` is taken modulo 32.
inline uint32_t shuffle_word(uint32_t word, int lane) { return __shfl_sync(~0U, word, lane); }

/// The bits that any lane has.
inline uint32_t unite(uint32_t bits) {
#if __CUDA_ARCH__ >= 800
  return __reduce_or_sync(~0U, bits);
#else
  for (int distance = 1; distance < 32; distance *= 2) bits |= __shfl_xor_sync(~0U, bits, distance);
  return bits;
#endif
}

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

inline uint32_t fetch_add(uint32_t* counter, uint32_t amount) { return atomicAdd(counter, amount); }
inline void add_to(uint64_t* counter, uint64_t amount) {
  atomicAdd(reinterpret_cast<unsigned long long*>(counter), amount);
}
inline void set_bits(uint32_t* word, uint32_t bits) { atomicOr(word, bits); }

/// What this thread has written, or seen written, is seen by any that sees its later writes.
inline void fence() { __threadfence(); }
inline void store_release(uint32_t* word, uint32_t value) {
  asm volatile("st.release.gpu.global.u32 [%0], %1;" ::"l"(word), "r"(value) : "memory");
}
/// Waits until the word has reached `least`, and then sees what was written before it did.
inline void await_word(const uint32_t* word, uint32_t least) {
  for (uint32_t seen;; __nanosleep(100)) {
    asm volatile("ld.relaxed.gpu.global.u32 %0, [%1];" : "=r"(seen) : "l"(word) : "memory");
    if (seen >= least) return fence();
  }
}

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

/// Keeps the compiler from turning the branch that this is in into selects.
inline void keep_branch() { asm volatile(""); }

/// Hides from the compiler how a word was computed.
inline void forget_origin(uint32_t& word) { asm("" : "+r"(word)); }
/// The same for an address in global memory.
template <class T>
void forget_origin(T*& pointer) {
  asm("" : "+l"(pointer));
  __builtin_assume(__isGlobal(pointer));
}

/// A hint that this memory will soon be used.
inline void prefetch(const void* memory) { asm volatile("prefetch.global.L2 [%0];" ::"l"(memory)); }

inline uint32_t shared_address(const void* pointer) {
  return static_cast<uint32_t>(__cvta_generic_to_shared(pointer));
}

/// Starts a copy from global to shared memory, which this thread completes with
/// `Copies::await` or `await_async_copies`. With `kWholeLine`, others will want the rest of the
/// cache line.
template <bool kWholeLine = false, class T>
void copy_async(T* to, const T* from) {
#if __CUDA_ARCH__ >= 800
  if constexpr (sizeof(T) == 16 && kWholeLine) {
    asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16;" ::"r"(shared_address(to)),
                 "l"(from)
                 : "memory");
    return;
  } else if constexpr (sizeof(T) == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared_address(to)), "l"(from)
                 : "memory");
    return;
  } else if constexpr (sizeof(T) >= 4) {
    asm volatile("cp.async.ca.shared.global.L2::128B [%0], [%1], %2;" ::"r"(shared_address(to)),
                 "l"(from), "n"(sizeof(T))
                 : "memory");
    return;
  }
#endif
  *to = *from;
}

/// Ends a stage of this thread's copies, and waits until only so many stages are under way.
template <int kStages>
void await_older_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group; cp.async.wait_group %0;" ::"n"(kStages) : "memory");
#endif
}

inline void await_async_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

/// A block's copies between global and shared memory. It lives in shared memory. `fetch` and
/// `store` are called by whole warps, on memory that is aligned to 16 bytes at both ends.
class Copies {
 public:
#if __CUDA_ARCH__ >= 900
  /// One thread calls this, before a barrier.
  void begin() {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(arrivals()), "r"(blockDim.x)
                 : "memory");
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  }

  void fetch(void* to, const void* from, int bytes) {
    if (threadIdx.x % 32 != 0) return;
    asm volatile("mbarrier.expect_tx.relaxed.cta.shared::cta.b64 [%0], %1;" ::"r"(arrivals()),
                 "r"(bytes)
                 : "memory");
    // From sm_120 on, a copy that names the cluster is a call into the driver. The other form is
    // newer than sm_90's first compilers.
#if __CUDA_ARCH__ >= 1200
#define SCANJIT_COPY_TO_BLOCK "cp.async.bulk.shared::cta"
#else
#define SCANJIT_COPY_TO_BLOCK "cp.async.bulk.shared::cluster"
#endif
    asm volatile(
        SCANJIT_COPY_TO_BLOCK
        ".global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(shared_address(to)),
        "l"(from), "r"(bytes), "r"(arrivals())
        : "memory");
  }

  /// Every thread calls this once. After a barrier, all see what was copied.
  void await() {
    asm volatile(
        "{ .reg .pred done; .reg .b64 phase;"
        "  cp.async.wait_all;"
        "  mbarrier.arrive.shared::cta.b64 phase, [%0];"
        "  again: mbarrier.try_wait.shared::cta.b64 done, [%0], phase;"
        "  @!done bra again; }" ::"r"(arrivals())
        : "memory");
  }

  static void store(void* to, const void* from, int bytes) {
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    sync_warp();
    if (threadIdx.x % 32 != 0) return;
    // Outputs leave the cache first, so that prefetched rows and the descriptors stay.
    asm volatile(
        "{ .reg .b64 policy;"
        "  createpolicy.fractional.L2::evict_first.b64 policy, 1.0;"
        "  cp.async.bulk.global.shared::cta.bulk_group.L2::cache_hint [%0], [%1], %2, policy;"
        "}" ::"l"(to),
        "r"(shared_address(from)), "r"(bytes)
        : "memory");
  }

  /// Every thread calls this last, since a block's shared memory must outlast the reads of it.
  static void end() {
    asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;" ::: "memory");
  }

  /// Or this, before a barrier, if the block goes on to fetch other rows.
  static void renew() {
    end();
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  }

  /// Every thread calls this after `renew`, before another block may store the same rows.
  static void drain() {
    asm volatile("cp.async.bulk.wait_group 0; fence.proxy.async;" ::: "memory");
  }

  /// A hint, from one thread, that some block will soon fetch this memory.
  static void prefetch(const void* from, int bytes) {
    asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(from), "r"(bytes) : "memory");
  }

 private:
  uint32_t arrivals() { return shared_address(&barrier_); }

  uint64_t barrier_;
#else
  void begin() {}

  void fetch(void* to, const void* from, int bytes) {
    for (int line = threadIdx.x % 32; line < bytes / 16; line += 32) {
      copy_async(static_cast<uint4*>(to) + line, static_cast<const uint4*>(from) + line);
    }
  }

  void await() { await_async_copies(); }

  static void store(void* to, const void* from, int bytes) {
    for (int line = threadIdx.x % 32; line < bytes / 16; line += 32) {
      static_cast<uint4*>(to)[line] = static_cast<const uint4*>(from)[line];
    }
  }

  static void end() {}
  static void renew() {}
  static void drain() {}
  static void prefetch(const void* /*from*/, int /*bytes*/) {}
#endif
};

}  // namespace scanjit::kernel
