// Numbers a GPU's keys by first appearance, in a hash table.
//
// The host cannot know how many keys there are. So a table that stays in the cache is tried first,
// and larger ones after it, whose kernels return at once unless the one before overflowed.
#pragma once

#include <thrust/iterator/transform_iterator.h>

#include <cub/device/device_scan.cuh>

#include "engine/segments/runs.cuh"

namespace scanjit::engine {

/// All ones while it is free.
struct alignas(16) KeyEntry {
  unsigned long long key;
  unsigned first_row;
  unsigned number;
};

inline constexpr int kAttempts = 3;
inline constexpr unsigned long long kFreeKey = ~0ULL;
inline constexpr unsigned kNoRow = ~0U;

/// The slots of an attempt's table, for at most so many keys. One more is for the free key itself.
__host__ __device__ inline std::uint64_t slots_for(int attempt, std::uint64_t keys) {
  const std::uint64_t enough = keys + keys / 2 + 64;
  const std::uint64_t most = attempt == 0 ? 1 << 15 : attempt == 1 ? 1 << 22 : enough;
  return enough < most ? enough : most;
}

/// One attempt's view of the table.
struct KeyTable {
  KeyEntry* entries;
  unsigned* inserted;  ///< How many keys each attempt has put in.
  HeadBits runs;
  int attempt = 0;

  [[nodiscard]] __device__ std::uint64_t slots() const { return slots_for(attempt, runs.count()); }

  [[nodiscard]] __device__ bool has_successor() const {
    return slots() < slots_for(kAttempts, runs.count());
  }

  [[nodiscard]] __device__ bool overflows() const {
    const unsigned keys = *static_cast<volatile unsigned*>(inserted + attempt);
    return keys > slots() / 2 && has_successor();
  }

  [[nodiscard]] __device__ bool is_needed() const {
    return attempt == 0 || KeyTable{entries, inserted, runs, attempt - 1}.overflows();
  }

  /// Once every attempt is over.
  [[nodiscard]] __device__ KeyTable that_held() const {
    KeyTable table{entries, inserted, runs};
    while (table.overflows()) ++table.attempt;
    return table;
  }

  static __device__ std::uint64_t home(std::uint64_t key, std::uint64_t slots) {
    return key == kFreeKey ? slots : __umul64hi(scramble(key), slots);
  }

  /// Whether it is sure that the row brings nothing new. It has no branch, so calls can overlap.
  [[nodiscard]] __device__ bool knows(std::uint64_t key, unsigned row, std::uint64_t slots) const {
    const KeyEntry seen = entries[home(key, slots)];
    return seen.key == key && seen.first_row <= row;
  }

  /// Says whether the key is new, or finds no room. An entry that the cache still has as free, or
  /// with a later row, only costs an atomic.
  __device__ bool insert(std::uint64_t key, unsigned row, std::uint64_t slots) const {
    constexpr int kMostProbes = 64;
    std::uint64_t slot = home(key, slots);
    for (int probes = 1;; ++probes, slot = slot + 1 == slots ? 0 : slot + 1) {
      KeyEntry seen = entries[slot];
      if (seen.key == kFreeKey && key != kFreeKey)
        seen.key = atomicCAS(&entries[slot].key, kFreeKey, key);
      if (seen.key == key || seen.key == kFreeKey)
        return row < seen.first_row && atomicMin(&entries[slot].first_row, row) == kNoRow;
      if (probes % 16 != 0) continue;
      if (probes == kMostProbes && has_successor()) atomicMax(inserted + attempt, slots);
      if (overflows()) return true;
    }
  }

  [[nodiscard]] __device__ unsigned number_of(std::uint64_t key, std::uint64_t slots) const {
    for (std::uint64_t slot = home(key, slots);; slot = slot + 1 == slots ? 0 : slot + 1) {
      const KeyEntry seen = entries[slot];
      if (seen.key == key) return seen.number;
    }
  }
};

__global__ void clear_table(KeyTable table) {
  if (!table.is_needed()) return;
  const std::uint64_t slots = table.slots();
  for (std::uint64_t slot = thread_index(); slot <= slots; slot += thread_count())
    table.entries[slot] = {kFreeKey, kNoRow, kNoRow};
}

/// Only the first row of each run can bring a new key.
__global__ void insert_keys(KeyTable table, Keys keys, std::int64_t first, std::int64_t end) {
  constexpr int kBatch = 4;                // Loads in flight.
  constexpr unsigned kCountedAtOnce = 64;  // One word takes only so many atomics a second.
  if (!table.is_needed() || __any_sync(kAllLanes, table.overflows())) return;
  const std::uint64_t slots = table.slots();
  const int lane = threadIdx.x % kLanes;
  unsigned fresh = 0;
  const auto count_fresh = [&](unsigned least) {
    unsigned all = fresh;
    for (int distance = 1; distance < kLanes; distance *= 2)
      all += __shfl_xor_sync(kAllLanes, all, distance);
    if (all < least) return;
    if (lane == 0) atomicAdd(table.inserted + table.attempt, all);
    fresh = 0;
  };
  for (std::int64_t strip = first + thread_index() / kLanes; strip < end;
       strip += thread_count() / kLanes) {
    const unsigned mine = table.runs.words[strip * kLanes + lane];
    for (unsigned words = __ballot_sync(kAllLanes, mine != 0); words != 0;) {
      std::uint64_t values[kBatch];
      unsigned rows[kBatch];
#pragma unroll
      for (int i = 0; i < kBatch; ++i, words &= words - 1) {
        const int word = __ffs(words) - 1;
        const bool is_head = (__shfl_sync(kAllLanes, mine, word & (kLanes - 1)) >> lane & 1) != 0;
        rows[i] = words != 0 && is_head ? strip * kStripRows + word * kLanes + lane : kNoRow;
        values[i] = rows[i] != kNoRow ? keys[rows[i]] : kFreeKey;
      }
#pragma unroll
      for (int i = 0; i < kBatch; ++i) {
        if (table.knows(values[i], rows[i], slots)) rows[i] = kNoRow;
      }
      const unsigned earlier = fresh;
#pragma unroll
      for (int i = 0; i < kBatch; ++i) {
        if (rows[i] != kNoRow) fresh += table.insert(values[i], rows[i], slots);
      }
      if (__all_sync(kAllLanes, fresh == earlier)) continue;
      count_fresh(kCountedAtOnce);
      if (__any_sync(kAllLanes, table.overflows())) return;
    }
  }
  count_fresh(1);
}

/// Groups lie together if there are as many as there are runs.
__global__ void judge_groups(KeyTable table, std::int64_t room, bool is_ordered,
                             kernel::Verdict* verdict) {
  if (thread_index() != 0) return;
  const std::int64_t groups = table.inserted[table.that_held().attempt];
  *verdict = {groups, groups > room ? kernel::Fault::TooManySegments : kernel::Fault::None,
              !is_ordered && groups == table.runs.count()};
}

/// A bit for each row that is its group's first, and how many of those come before each word.
struct FirstRows {
  unsigned* words;
  unsigned* before;
};

/// Marks the first rows, or once they have been summed gives each entry its number.
__global__ void rank_entries(KeyTable attempts, FirstRows firsts, bool are_summed,
                             const kernel::Verdict* verdict) {
  if (!needs_sorting(verdict)) return;
  const KeyTable table = attempts.that_held();
  const std::uint64_t slots = table.slots();
  for (std::uint64_t slot = thread_index(); slot <= slots; slot += thread_count()) {
    const unsigned row = table.entries[slot].first_row;
    if (row == kNoRow) continue;
    const unsigned word = row / kLanes;
    const unsigned bit = 1U << row % kLanes;
    if (are_summed) {
      table.entries[slot].number = firsts.before[word] + __popc(firsts.words[word] & (bit - 1));
    } else {
      atomicOr(firsts.words + word, bit);
    }
  }
}

__global__ void look_up_keys(KeyTable attempts, Keys keys, const unsigned* order, unsigned* ids,
                             const kernel::Verdict* verdict) {
  if (!needs_sorting(verdict)) return;
  const KeyTable table = attempts.that_held();
  const std::uint64_t slots = table.slots();
  for_each_batched(
      table.runs.rows, [&](std::int64_t at) { return keys[order != nullptr ? order[at] : at]; },
      [&](std::int64_t at, std::uint64_t key) { ids[at] = table.number_of(key, slots); });
}

struct CountBits {
  __host__ __device__ unsigned operator()(unsigned word) const { return cuda::std::popcount(word); }
};

/// Gives the verdict. If the groups lie together it also gives their offsets, and otherwise `ids`
/// gets the group of each row, or of each that `order` lists.
inline void number_keys(const Arrangement& arrangement, const unsigned* order, unsigned* ids,
                        const Arranged& result, Launcher& launcher) {
  const Launcher::Scope scope(launcher);
  const Keys keys(arrangement.columns[0]);
  const std::int64_t rows = arrangement.rows;
  const std::int64_t words = rows / kLanes + 1;
  const std::uint64_t most_slots = slots_for(kAttempts, rows);
  KeyTable table{launcher.take<KeyEntry>(most_slots + 1), launcher.take_zeros<unsigned>(kAttempts),
                 find_heads(keys, false, rows, launcher)};
  for (; table.attempt == 0 || slots_for(table.attempt - 1, rows) < most_slots; ++table.attempt) {
    launcher.launch(clear_table, slots_for(table.attempt, rows), table);
    // A few rows go first, or every thread would contend for the same few free entries.
    const std::int64_t few = table.attempt == 0 && table.runs.strips > 1024 ? 64 : 0;
    if (few > 0) launcher.launch(insert_keys, few * kLanes, table, keys, 0, few);
    launcher.launch(insert_keys, table.runs.strips * kLanes, table, keys, few, table.runs.strips);
  }
  launcher.launch(judge_groups, 1, table, arrangement.count, arrangement.columns.size() > 1,
                  result.verdict);
  launcher.launch(write_offsets, rows / kLanes, table.runs, arrangement.count, /*is_judged=*/true,
                  result);

  const FirstRows firsts{launcher.take_zeros<unsigned>(words), launcher.take<unsigned>(words)};
  launcher.launch(rank_entries, most_slots, table, firsts, false, result.verdict);
  launcher.call([&](void* storage, std::size_t& bytes, cudaStream_t stream) {
    return cub::DeviceScan::ExclusiveSum(storage, bytes,
                                         thrust::make_transform_iterator(firsts.words, CountBits{}),
                                         firsts.before, words, stream);
  });
  launcher.launch(rank_entries, most_slots, table, firsts, true, result.verdict);
  launcher.launch(look_up_keys, rows, table, keys, order, ids, result.verdict);
}

}  // namespace scanjit::engine
