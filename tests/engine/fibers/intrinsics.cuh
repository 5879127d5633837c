// Takes the place of templates/cuda/intrinsics.cuh, so that the real kernels run on fibers.
#pragma once

#include "templates/common/types.hpp"
#include "tests/engine/fibers/hooks.hpp"

#define SCANJIT_KERNEL(threads, blocks) extern "C" void
#define SCANJIT_ARGUMENT(Type) const Type&

namespace scanjit::kernel {

static test::Hooks hooks;
extern "C" void attach(const test::Hooks& given) { hooks = given; }

inline int thread_index() { return hooks.place()->thread; }
inline int64_t block_index() { return hooks.place()->block; }
inline int block_size() { return hooks.place()->threads; }
inline int64_t block_count() { return hooks.place()->blocks; }
inline int64_t grid_index() {
  return hooks.place()->block * hooks.place()->threads + thread_index();
}
inline int64_t grid_size() { return hooks.place()->blocks * hooks.place()->threads; }

inline void follow_previous_kernel() {}
inline void sync_block() { hooks.sync_block(); }
inline void sync_warp() { hooks.exchange(0); }
inline uint32_t shuffle_word(uint32_t word, int lane) { return hooks.exchange(word)[lane & 31]; }

inline uint32_t ballot(bool vote) {
  const uint32_t* votes = hooks.exchange(vote);
  uint32_t mask = 0;
  for (int lane = 0; lane < 32; ++lane) mask |= votes[lane] << lane;
  return mask;
}

inline uint32_t unite(uint32_t bits) {
  const uint32_t* all = hooks.exchange(bits);
  for (int lane = 0; lane < 32; ++lane) bits |= all[lane];
  return bits;
}

template <class T>
T& block_shared() {
  static char key;
  return *static_cast<T*>(hooks.shared(&key, sizeof(T)));
}

inline bool any_in_block(bool vote) {
  struct Votes {
    bool any;
  };
  bool& any = block_shared<Votes>().any;
  sync_block();
  any = false;
  sync_block();
  any |= vote;
  sync_block();
  return any;
}

inline char* dynamic_shared() { return static_cast<char*>(hooks.shared(nullptr, 0)); }

inline uint32_t fetch_add(uint32_t* counter, uint32_t amount) {
  return (*counter += amount) - amount;
}
inline void add_to(uint64_t* counter, uint64_t amount) { *counter += amount; }
inline void set_bits(uint32_t* word, uint32_t bits) { *word |= bits; }

inline void fence() {}
inline void store_release(uint32_t* word, uint32_t value) { *word = value; }
inline void await_word(const uint32_t* word, uint32_t least) {
  while (*word < least) hooks.yield();
}

// Yielding between the words of a pair lets readers see a descriptor half written.
inline void store_pair(uint64_t* to, uint64_t first, uint64_t second) {
  to[0] = first;
  hooks.yield();
  to[1] = second;
}

inline void load_pair(const uint64_t* from, uint64_t& first, uint64_t& second) {
  first = from[0];
  hooks.yield();
  second = from[1];
}

inline void keep_branch() {}
template <class T>
void forget_origin(T& /*value*/) {}
inline void prefetch(const void* /*memory*/) {}

template <bool kWholeLine = false, class T>
void copy_async(T* to, const T* from) {
  if ((uint64_t(to) | uint64_t(from)) % sizeof(T) != 0) __builtin_trap();
  hooks.copy_async(to, from, sizeof(T));
}

template <int kStages>
void await_older_copies() {
  hooks.await_copies(kStages);
}

inline void await_async_copies() { hooks.await_copies(0); }

class Copies {
 public:
  void begin() {}
  void fetch(void* to, const void* from, int bytes) {
    if (leads(to, from, bytes)) hooks.copy_async(to, from, bytes);
  }
  void await() { hooks.await_copies(0); }
  static void store(void* to, const void* from, int bytes) {
    if (leads(to, from, bytes)) __builtin_memcpy(to, from, bytes);
  }
  static void end() {}
  static void renew() {}
  static void drain() {}
  static void prefetch(const void* from, int bytes) { leads(from, from, bytes); }

 private:
  static bool leads(const void* to, const void* from, int bytes) {
    if ((uint64_t(to) | uint64_t(from) | bytes) % 16 != 0) __builtin_trap();
    return thread_index() % 32 == 0;
  }
};

}  // namespace scanjit::kernel
