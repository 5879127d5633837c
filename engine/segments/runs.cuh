// Heads and runs on a GPU: one pass over the column leaves a bit for each row, and the offsets are
// made from the bits.
#pragma once

#include <cub/device/device_scan.cuh>

#include "engine/segments/arrange.hpp"
#include "engine/segments/keys.hpp"
#include "engine/segments/launcher.cuh"

namespace scanjit::engine {

/// A warp's share of the rows: a word of bits for each lane.
inline constexpr std::int64_t kStripRows = kLanes * kLanes;

struct HeadBits {
  unsigned* words;
  std::int64_t* counts;  ///< The heads in each strip, and after the prefix sum, up to its end.
  std::int64_t strips;
  std::int64_t rows;

  [[nodiscard]] __device__ std::int64_t count() const {
    return strips == 0 ? 0 : counts[strips - 1];
  }
};

template <class Bits>
__global__ void mark_heads(Keys keys, bool are_flags, HeadBits heads) {
  constexpr int kBatch = 16;  // Loads in flight.
  const int lane = threadIdx.x % kLanes;
  for (std::int64_t strip = thread_index() / kLanes; strip < heads.strips;
       strip += thread_count() / kLanes) {
    const std::int64_t first = strip * kStripRows;
    const int size = static_cast<int>(min(heads.rows - first, kStripRows));
    Bits carried = keys.key_of(keys.load<Bits>(first == 0 ? 0 : first - 1));
    unsigned mine = 0;
    int count = 0;
    for (int batch = 0; batch < kLanes; batch += kBatch) {
      Bits values[kBatch];
#pragma unroll
      for (int i = 0; i < kBatch; ++i) {
        values[i] = keys.load<Bits>(first + min((batch + i) * kLanes + lane, size - 1));
      }
#pragma unroll
      for (int i = 0; i < kBatch; ++i) {
        const int place = (batch + i) * kLanes + lane;
        const Bits key = keys.key_of(values[i]);
        // The last lane gives the first its key of the round before.
        const Bits before = __shfl_sync(kAllLanes, lane == kLanes - 1 ? carried : key,
                                        (lane + kLanes - 1) % kLanes);
        carried = key;
        const bool differs = key != (are_flags ? static_cast<Bits>(keys.zero()) : before);
        const unsigned word =
            __ballot_sync(kAllLanes, place < size && (differs || (strip == 0 && place == 0)));
        if (lane == batch + i) mine = word;
        count += __popc(word);
      }
    }
    heads.words[strip * kLanes + lane] = mine;
    if (lane == 0) heads.counts[strip] = count;
  }
}

/// If there is a verdict already, it is that of groups, which are these runs only if they are
/// packed.
__global__ void write_offsets(HeadBits heads, std::int64_t room, bool is_judged, Arranged result) {
  if (is_judged && !result.verdict->packed) return;
  const std::int64_t found = heads.count();
  if (thread_index() == 0 && !is_judged) {
    *result.verdict = {found, found > room ? kernel::Fault::TooManySegments : kernel::Fault::None};
  }
  if (found > room) return;

  const int lane = threadIdx.x % kLanes;
  for (std::int64_t strip = thread_index() / kLanes; strip < heads.strips;
       strip += thread_count() / kLanes) {
    const unsigned mine = heads.words[strip * kLanes + lane];
    std::int64_t* next = result.offsets + (strip == 0 ? 0 : heads.counts[strip - 1]);
    for (unsigned lanes = __ballot_sync(kAllLanes, mine != 0); lanes != 0; lanes &= lanes - 1) {
      const int owner = __ffs(lanes) - 1;
      const unsigned word = __shfl_sync(kAllLanes, mine, owner);
      if (word >> lane & 1) {
        next[__popc(word & ((1U << lane) - 1))] = strip * kStripRows + owner * kLanes + lane;
      }
      next += __popc(word);
    }
  }
  if (thread_index() == 0) result.offsets[found] = heads.rows;
}

/// The heads of the runs in `keys`, or those that it has if they `are_flags`.
inline HeadBits find_heads(const Keys& keys, bool are_flags, std::int64_t rows,
                           Launcher& launcher) {
  const std::int64_t strips = (rows + kStripRows - 1) / kStripRows;
  const HeadBits heads{launcher.take<unsigned>(strips * kLanes),
                       launcher.take<std::int64_t>(strips), strips, rows};
  const auto mark = keys.bits() == 8    ? mark_heads<std::uint8_t>
                    : keys.bits() == 16 ? mark_heads<std::uint16_t>
                    : keys.bits() == 32 ? mark_heads<std::uint32_t>
                                        : mark_heads<std::uint64_t>;
  launcher.launch(mark, strips * kLanes, keys, are_flags, heads);
  if (strips > 1) {
    launcher.call([&](void* storage, std::size_t& bytes, cudaStream_t stream) {
      return cub::DeviceScan::InclusiveSum(storage, bytes, heads.counts, heads.counts, strips,
                                           stream);
    });
  }
  return heads;
}

inline void arrange_runs(const Arrangement& arrangement, const Arranged& result,
                         Launcher& launcher) {
  const HeadBits heads =
      find_heads(Keys(arrangement.columns[0]), arrangement.form == Segments::Form::Heads,
                 arrangement.rows, launcher);
  launcher.launch(write_offsets, heads.strips * kLanes, heads, arrangement.count,
                  /*is_judged=*/false, result);
}

}  // namespace scanjit::engine
