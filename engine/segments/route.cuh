// The way that a sort took each row, which any column can then follow, there or back.
//
// An H100 scatters only some 26 values a nanosecond. So a column goes through the sort's passes: in
// each a block puts a tile in order in shared memory, and writes a run for each digit.
#pragma once

#include <bit>

#include "engine/segments/arrange.hpp"
#include "engine/segments/launcher.cuh"

namespace scanjit::engine {

inline constexpr int kDigitBits = 8;
inline constexpr int kIdsPerThread = 12;
inline constexpr int kIdsPerTile = kThreads * kIdsPerThread;
static_assert(kThreads == 1 << kDigitBits, "each thread of a block sees to one digit");

/// Where a thread's `i`th row is in its tile before a pass, and its `i`th rank after it.
__device__ inline int own_row(int i) {
  return (threadIdx.x / kLanes * kIdsPerThread + i) * kLanes + threadIdx.x % kLanes;
}
__device__ inline int own_rank(int i) { return i * kThreads + threadIdx.x; }

/// One pass over one tile.
struct Hop {
  struct alignas(4) Step {
    std::uint16_t rank;   ///< Of `own_row(i)`.
    std::uint16_t digit;  ///< At `own_rank(i)`.
  };
  Step steps[kIdsPerThread][kThreads];
  unsigned shifts[kThreads];  ///< From the rank of a row with each digit to its next place.
};

/// It lies at the start of an arrangement's work.
struct Route {
  Route(const Arrangement& arrangement, const kernel::Verdict* verdict, Launcher& launcher)
      : rows(arrangement.rows),
        tiles(rows / kIdsPerTile + 1),
        most_passes(passes_for(std::bit_width(std::uint64_t(std::max(arrangement.count - 1, 1L))))),
        order(arrangement.columns.size() > 1 ? launcher.take<unsigned>(rows) : nullptr),
        spare(launcher.take<std::uint64_t>(rows)),
        hops(launcher.take<Hop>(tiles * most_passes)),
        verdict(verdict) {}

  static __host__ __device__ int passes_for(int bits) {
    return (bits + kDigitBits - 1) / kDigitBits;
  }
  [[nodiscard]] __device__ int bits() const { return 64 - __clzll(max(verdict->segments - 1, 1L)); }
  [[nodiscard]] __device__ int passes() const {
    return needs_sorting(verdict) ? passes_for(bits()) : 0;
  }
  [[nodiscard]] __device__ Hop& hop(int pass, std::int64_t first_row) const {
    return hops[pass * tiles + first_row / kIdsPerTile];
  }

  std::int64_t rows;
  std::int64_t tiles;
  int most_passes;
  unsigned* order;  ///< If it is not null, the first pass takes the rows as this lists them.
  void* spare;      ///< Eight bytes a row.
  Hop* hops;
  const kernel::Verdict* verdict;
};

/// A column with no data holds its rows' numbers.
template <class Bits, bool kReturns>
__global__ void __launch_bounds__(kThreads, 4)
    follow_pass(Route route, int pass, kernel::View column, void* sorted) {
  const int passes = route.passes();
  if (pass >= passes) return;
  __shared__ Bits ranked[kIdsPerTile];
  __shared__ unsigned shifts[kThreads];
  const auto room_after = [&](int done) { return (passes - done) % 2 == 1 ? sorted : route.spare; };
  auto* const before = static_cast<Bits*>(pass == 0 ? column.data : room_after(pass - 1));
  auto* const after = static_cast<Bits*>(room_after(pass));
  const std::int64_t stride = pass == 0 ? column.stride : 1;
  const unsigned* const order = pass == 0 ? route.order : nullptr;

  for (std::int64_t first = std::int64_t{blockIdx.x} * kIdsPerTile; first < route.rows;
       first += std::int64_t{gridDim.x} * kIdsPerTile) {
    const auto size = static_cast<int>(min(route.rows - first, std::int64_t{kIdsPerTile}));
    const Hop& hop = route.hop(pass, first);
    Hop::Step steps[kIdsPerThread]{};
    Bits values[kIdsPerThread];
    const auto row = [&](int i) -> std::int64_t {
      return order != nullptr ? order[first + own_row(i)] : first + own_row(i);
    };
    const auto place = [&](int i) { return after + (shifts[steps[i].digit] + own_rank(i)); };
    const auto for_own = [&](auto own, auto visit) {
#pragma unroll
      for (int i = 0; i < kIdsPerThread; ++i) {
        if (own(i) < size) visit(i);
      }
    };
#pragma unroll
    for (int i = 0; i < kIdsPerThread; ++i) steps[i] = hop.steps[i][threadIdx.x];
    shifts[threadIdx.x] = hop.shifts[threadIdx.x];
    if constexpr (kReturns) {
      __syncthreads();
      for_own(own_rank, [&](int i) { values[i] = *place(i); });
      for_own(own_rank, [&](int i) { ranked[own_rank(i)] = values[i]; });
      __syncthreads();
      for_own(own_row, [&](int i) { before[row(i) * stride] = ranked[steps[i].rank]; });
    } else {
      for_own(own_row, [&](int i) { values[i] = before ? before[row(i) * stride] : row(i); });
      for_own(own_row, [&](int i) { ranked[steps[i].rank] = values[i]; });
      __syncthreads();
      for_own(own_rank, [&](int i) { *place(i) = ranked[own_rank(i)]; });
      __syncthreads();
    }
  }
}

/// The way back spoils `sorted`.
template <class Bits>
void follow_route(const Route& route, kernel::View column, void* sorted, bool returns,
                  Launcher& launcher) {
  for (int turn = 0; turn < route.most_passes; ++turn) {
    launcher.launch(returns ? follow_pass<Bits, true> : follow_pass<Bits, false>,
                    route.rows / kIdsPerThread, route,
                    returns ? route.most_passes - 1 - turn : turn, column, sorted);
  }
}

}  // namespace scanjit::engine
