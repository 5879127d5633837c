// Ranges on a GPU: one prefix sum checks them and places them, and a bitmap finds overlapping
// outputs among those that do not ascend.
#pragma once

#include <cooperative_groups.h>

#include <cub/device/device_scan.cuh>
#include <iterator>

#include "engine/segments/launcher.cuh"
#include "engine/segments/ranges.hpp"

namespace scanjit::engine {

/// A tally is a sum of lengths. It has one bit set once an output fails to come after the one
/// before, and another once a range does not follow on from it.
inline constexpr std::uint64_t kUnordered = std::uint64_t{1} << 63;
inline constexpr std::uint64_t kApart = std::uint64_t{1} << 62;
inline constexpr std::uint64_t kLength = kApart - 1;

struct AddTallies {
  __host__ __device__ std::uint64_t operator()(std::uint64_t a, std::uint64_t b) const {
    return ((a | b) & ~kLength) | add_lengths(a & kLength, b & kLength);
  }
};

/// Each offset gets the tally of the range that ends at it. Reading the ranges inside the prefix
/// sum instead left it waiting on one load after another.
__global__ void tally_ranges(Ranges ranges, std::int64_t count, std::uint64_t* tallies) {
  if (thread_index() == 0) tallies[0] = 0;
  for (std::int64_t index = thread_index(); index < count; index += thread_count()) {
    const Range range = ranges[index];
    const bool ordered =
        index + 1 == count || range.output + range.length <= ranges.output(index + 1);
    tallies[index + 1] =
        range.length | (ordered ? 0 : kUnordered) | (ranges.follows_on(index) ? 0 : kApart);
  }
}

/// An output iterator that stores tallies as offsets, and judges the last.
struct TallyWriter {
  using iterator_category = std::random_access_iterator_tag;
  using value_type = std::uint64_t;
  using difference_type = std::int64_t;
  using pointer = void;
  using reference = TallyWriter;

  Arranged result;
  std::uint64_t* total;
  std::int64_t count;
  std::int64_t offset = 0;

  __host__ __device__ TallyWriter operator+(std::int64_t by) const {
    return {result, total, count, offset + by};
  }
  __host__ __device__ TallyWriter operator[](std::int64_t by) const { return *this + by; }
  __host__ __device__ TallyWriter operator*() const { return *this; }

  __device__ void operator=(std::uint64_t tally) const {
    const std::uint64_t rows = tally & kLength;
    result.offsets[offset] = static_cast<std::int64_t>(rows);
    if (offset != count) return;
    *total = tally;
    *result.verdict = {count, rows == kOutside ? kernel::Fault::RangeOutside : kernel::Fault::None,
                       (tally & kApart) == 0};
  }
};

/// A bit for each of `words * kBits` output rows.
struct Window {
  using Word = unsigned long long;
  static constexpr std::uint64_t kBits = 64;

  Word* bitmap;
  std::uint64_t words;

  /// Marks every `step`th word of the rows from `begin` to `end`, starting `skip` words in. True if
  /// one of those rows was marked already.
  __device__ bool mark(std::uint64_t begin, std::uint64_t end, int skip, int step) const {
    Word clashes = 0;
#pragma unroll 4
    for (std::uint64_t word = begin / kBits + skip; word * kBits < end; word += step) {
      Word mask = ~Word{0};
      if (word == begin / kBits) mask <<= begin % kBits;
      if (word == end / kBits) mask &= (Word{1} << end % kBits) - 1;
      clashes |= atomicOr(bitmap + word, mask) & mask;
    }
    return clashes != 0;
  }

  /// Each lane of a warp brings a span. It marks a short one itself, and shares a long one out.
  __device__ bool mark_as_warp(std::uint64_t begin, std::uint64_t end) const {
    const bool is_long = end - begin > 8 * kBits;
    bool clash = !is_long && mark(begin, end, 0, 1);
    for (unsigned lanes = __ballot_sync(kAllLanes, is_long); lanes != 0; lanes &= lanes - 1) {
      const int lane = __ffs(lanes) - 1;
      clash |= mark(__shfl_sync(kAllLanes, begin, lane), __shfl_sync(kAllLanes, end, lane),
                    threadIdx.x % kLanes, kLanes);
    }
    return clash;
  }
};

/// Slides the window over the output, so that the memory needed follows the count of ranges.
__global__ void find_overlap(Ranges ranges, std::int64_t count, std::uint64_t output_rows,
                             const std::uint64_t* total, Window window, kernel::Verdict* verdict) {
  const std::uint64_t rows = *total & kLength;
  if ((*total & kUnordered) == 0 || rows == kOutside) return;

  const auto grid = cooperative_groups::this_grid();
  const std::uint64_t span = window.words * Window::kBits;
  bool clash = rows > output_rows;
  for (std::uint64_t first = 0; rows <= output_rows && first < output_rows; first += span) {
    for (std::uint64_t word = thread_index(); word < window.words; word += thread_count()) {
      window.bitmap[word] = 0;
    }
    grid.sync();
    const auto clip = [&](std::uint64_t row) { return min(max(row, first) - first, span); };
    for (std::int64_t base = 0; base < count; base += thread_count()) {
      const std::int64_t index = base + thread_index();
      const Range range = index < count ? ranges[index] : Range{0, 0};
      clash |= window.mark_as_warp(clip(range.output), clip(range.output + range.length));
    }
    grid.sync();
  }
  if (__syncthreads_or(clash) && threadIdx.x == 0) {
    verdict->fault = kernel::Fault::OverlappingOutputs;
  }
}

inline void arrange_ranges(const Arrangement& arrangement, const Arranged& result,
                           Launcher& launcher) {
  const Ranges ranges(arrangement);
  const std::int64_t count = arrangement.count;
  auto* const total = launcher.take<std::uint64_t>(1);
  auto* const tallies = reinterpret_cast<std::uint64_t*>(result.offsets);
  launcher.launch(tally_ranges, count, ranges, count, tallies);
  launcher.call([&](void* storage, std::size_t& bytes, cudaStream_t stream) {
    return cub::DeviceScan::InclusiveScan(storage, bytes, tallies,
                                          TallyWriter{result, total, count}, AddTallies{},
                                          count + 1, stream);
  });
  if (arrangement.output_rows <= 0 || count < 2) return;

  // With a word for each range, all the passes together cost no more than the output's bits.
  constexpr std::uint64_t kFewestWords = 1 << 17;
  const std::uint64_t words = std::min(std::max<std::uint64_t>(count, kFewestWords),
                                       arrangement.output_rows / Window::kBits + 1);
  launcher.launch_together(find_overlap, ranges, count, arrangement.output_rows, total,
                           Window{launcher.take<Window::Word>(words), words}, result.verdict);
}

}  // namespace scanjit::engine
