// How a tile hands a value on to the next one.
#pragma once

#include "templates/cpu/checkpoint.hpp"

extern "C" int sched_yield();

namespace scanjit::kernel {

/// A tile's place in a chain of them.
struct Link {
  const Problem& problem;
  int64_t tile;
  bool follows;  ///< Whether there is one before it.
  bool leads;    ///< Whether there is one after it.
};

/// The tile before is most often about to finish on another core, but its thread may have none.
template <class Word>
[[gnu::noinline]] void await_count(const Problem& problem, const Word* count, Word least) {
  constexpr int kSpins = 4096;
  for (int64_t spins = 0; __atomic_load_n(count, __ATOMIC_ACQUIRE) < least; ++spins) {
    if (spins < kSpins) continue;
    checkpoint(problem);
    sched_yield();
  }
}

/// `kWords` words for each tile: a flag, then the value.
template <class Value, int kFirstWord, int kWords>
class Descriptor {
 public:
  explicit Descriptor(const Link& link)
      : problem_(link.problem),
        words_(link.problem.descriptors + kFirstWord * descriptors_per_level(link.problem.tiles) +
               kWords * link.tile),
        leads_(link.leads) {}

  void publish(const Value& value) const {
    static_assert(sizeof value <= (kWords - 1) * sizeof *words_);
    if (!leads_) return;
    __builtin_memcpy(words_ + 1, &value, sizeof value);
    __atomic_store_n(words_, 1, __ATOMIC_RELEASE);
  }

  /// What was published that many tiles earlier.
  [[nodiscard]] Value await(int64_t back = 1) const {
    const uint64_t* words = words_ - back * kWords;
    await_count<uint64_t>(problem_, words, 1);
    Value value;
    __builtin_memcpy(&value, words + 1, sizeof value);
    return value;
  }

 private:
  const Problem& problem_;
  uint64_t* words_;
  bool leads_;
};

template <class Level>
using LevelDescriptor =
    Descriptor<typename Level::Part, Level::kFirstWord, Level::kDescriptorWords>;

template <class Op>
using KeptDescriptor = Descriptor<int64_t, Op::kDescriptorWords, kKeptDescriptorWords>;

}  // namespace scanjit::kernel
