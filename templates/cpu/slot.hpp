// How a tile hands a value on to the next one.
#pragma once

#include "templates/common/arguments.hpp"

extern "C" int sched_yield();

namespace scanjit::kernel {

/// `kWords` words for each tile: a flag, then the value.
template <class Value, int kFirstWord, int kWords>
class Slot {
 public:
  Slot(const Problem& problem, int64_t tile)
      : words_(problem.slots + kFirstWord * slots_per_level(problem.tiles) + kWords * tile) {}

  void publish(const Value& value) const {
    static_assert(sizeof value <= (kWords - 1) * sizeof *words_);
    __builtin_memcpy(words_ + 1, &value, sizeof value);
    __atomic_store_n(words_, 1, __ATOMIC_RELEASE);
  }

  [[nodiscard]] Value await() const {
    while (__atomic_load_n(words_, __ATOMIC_ACQUIRE) == 0) sched_yield();
    Value value;
    __builtin_memcpy(&value, words_ + 1, sizeof value);
    return value;
  }

 private:
  uint64_t* words_;
};

}  // namespace scanjit::kernel
