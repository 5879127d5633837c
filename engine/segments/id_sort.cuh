// A stable radix sort of each row's id, on only the bits that the ids have. Only the device knows
// how many those are, so the passes are launched from here, and rank their tiles with CUB.
#pragma once

#include <cub/block/block_radix_rank.cuh>
#include <cub/device/device_scan.cuh>

#include "engine/segments/route.cuh"

namespace scanjit::engine {

struct IdSort : Route {
  unsigned* counts;  ///< Of each digit in each block's rows; once summed, where those go.

  /// Passes go from one half of the spare room to the other.
  [[nodiscard]] __device__ unsigned* before(int pass) const {
    return static_cast<unsigned*>(spare) + pass % 2 * rows;
  }

  /// Where a block's rows start.
  [[nodiscard]] __device__ std::int64_t share(std::int64_t block) const {
    return min((rows / kIdsPerTile / gridDim.x + 1) * kIdsPerTile * block, rows);
  }
};

/// Passes share the bits evenly, since fewer digits make longer writes.
struct PassDigit {
  __device__ PassDigit(const IdSort& sort, int pass)
      : width((sort.bits() + sort.passes() - 1) / sort.passes()), shift(pass * width) {}

  // NOLINTNEXTLINE(readability-identifier-naming): CUB calls it.
  [[nodiscard]] __device__ unsigned Digit(unsigned id) const {
    return id >> shift & ((1U << width) - 1);
  }

  int width;
  int shift;
};

__global__ void count_digits(IdSort sort, int pass) {
  if (pass >= sort.passes()) return;
  __shared__ unsigned counts[kThreads];
  counts[threadIdx.x] = 0;
  __syncthreads();
  const PassDigit digit(sort, pass);
  const unsigned* ids = sort.before(pass);
  const std::int64_t end = sort.share(blockIdx.x + 1);
  for (std::int64_t first = sort.share(blockIdx.x) + threadIdx.x; first < end;
       first += kIdsPerTile) {
    unsigned own[kIdsPerThread];
#pragma unroll
    for (int i = 0; i < kIdsPerThread; ++i) own[i] = ids[min(first + i * kThreads, end - 1)];
#pragma unroll
    for (int i = 0; i < kIdsPerThread; ++i) {
      if (first + i * kThreads < end) atomicAdd(counts + digit.Digit(own[i]), 1);
    }
  }
  __syncthreads();
  sort.counts[threadIdx.x * gridDim.x + blockIdx.x] = counts[threadIdx.x];
}

__global__ void __launch_bounds__(kThreads, 4) move_ids(IdSort sort, int pass) {
  if (pass >= sort.passes()) return;
  using Rank = cub::BlockRadixRankMatch<kThreads, kDigitBits, false>;
  __shared__ Rank::TempStorage ranking;
  __shared__ unsigned ranked[kIdsPerTile];
  __shared__ unsigned starts[kThreads];  // Of each digit in the tile,
  __shared__ unsigned shifts[kThreads];  // and from there to its place.
  const PassDigit digit(sort, pass);
  unsigned next = sort.counts[threadIdx.x * gridDim.x + blockIdx.x];
  const std::int64_t end = sort.share(blockIdx.x + 1);
  for (std::int64_t first = sort.share(blockIdx.x); first < end; first += kIdsPerTile) {
    const auto size = static_cast<int>(min(end - first, std::int64_t{kIdsPerTile}));
    unsigned ids[kIdsPerThread];
    int ranks[kIdsPerThread];
    int start[1];
    // The last tile is filled up with ids that sort last.
#pragma unroll
    for (int i = 0; i < kIdsPerThread; ++i)
      ids[i] = own_row(i) < size ? sort.before(pass)[first + own_row(i)] : ~0U;
    Rank(ranking).RankKeys(ids, ranks, digit, start);
    starts[threadIdx.x] = start[0];
    Hop& hop = sort.hop(pass, first);
    hop.shifts[threadIdx.x] = shifts[threadIdx.x] = next - start[0];
#pragma unroll
    for (int i = 0; i < kIdsPerThread; ++i) ranked[ranks[i]] = ids[i];
    __syncthreads();
    next += (threadIdx.x + 1 < kThreads ? starts[threadIdx.x + 1] : kIdsPerTile) - start[0];
#pragma unroll
    for (int i = 0; i < kIdsPerThread; ++i) {
      const unsigned id = ranked[own_rank(i)];
      hop.steps[i][threadIdx.x] = {std::uint16_t(ranks[i]), std::uint16_t(digit.Digit(id))};
      if (own_rank(i) < size) sort.before(pass + 1)[shifts[digit.Digit(id)] + own_rank(i)] = id;
    }
    __syncthreads();
  }
}

/// Ids that are packed were not written out, unless they `are_given`.
__global__ void find_offsets(IdSort sort, bool are_given, std::int64_t* offsets) {
  if (sort.verdict->fault != kernel::Fault::None || (sort.verdict->packed && !are_given)) return;
  const unsigned* sorted = sort.before(sort.passes());
  const std::int64_t segments = sort.verdict->segments;
  for (std::int64_t id = thread_index(); id <= segments; id += thread_count()) {
    std::int64_t low = 0;
    for (std::int64_t high = sort.rows; low < high;) {
      const std::int64_t middle = low + (high - low) / 2;
      if (sorted[middle] < id) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    offsets[id] = low;
  }
}

/// The ids are at the start of the spare room. Gives the offsets, and unless the verdict is that
/// the rows are packed, the route.
inline void sort_ids(const Arrangement& arrangement, const Route& route, const Arranged& result,
                     Launcher& launcher) {
  const std::int64_t threads = route.rows / kIdsPerThread;
  const int counts = launcher.blocks_for(threads) * kThreads;
  const IdSort sort{route, launcher.take<unsigned>(counts)};
  for (int pass = 0; pass < route.most_passes; ++pass) {
    launcher.launch(count_digits, threads, sort, pass);
    launcher.call([&](void* storage, std::size_t& bytes, cudaStream_t stream) {
      return cub::DeviceScan::ExclusiveSum(storage, bytes, sort.counts, sort.counts, counts,
                                           stream);
    });
    launcher.launch(move_ids, threads, sort, pass);
  }
  launcher.launch(find_offsets, arrangement.count + 1, sort,
                  arrangement.form == Segments::Form::Ids, result.offsets);
}

}  // namespace scanjit::engine
