// Where segments start. Offsets may be any numbers at all, and nothing here reads out of bounds.
#pragma once

#include "templates/common/types.hpp"

namespace scanjit::kernel {

struct Segments {
  enum class Form : uint8_t { Length, Int32, UInt32, Int64 };

  const void* offsets;  ///< `count + 1` of them, unless every segment has the same `length`.
  int64_t count;
  int64_t length;
  int64_t total;  ///< Where segments of one length end, or mirrored ones.
  Form form;
  bool mirrored = false;           ///< Whether segments and rows are both counted from the end.
  const int64_t* found = nullptr;  ///< How many there are, if `count` is only the room for them.

  /// An operator's unit knows, and so compiles each search and read for one direction.
  [[nodiscard]] bool is_mirrored() const {
#ifdef SCANJIT_MIRRORED
    return SCANJIT_MIRRORED;
#else
    return mirrored;
#endif
  }

  [[nodiscard]] int64_t offset(int64_t segment) const {
    if (!is_mirrored()) return stored(segment);
    return int64_t(uint64_t(total) - stored(greater<int64_t>(live() - segment, 0)));
  }

  [[nodiscard]] int64_t live() const { return found != nullptr ? lesser(*found, count) : count; }

  [[nodiscard]] int64_t stored(int64_t index) const {
    if (form == Form::Length) return lesser(index * length, total);
    if (form == Form::Int64) return static_cast<const int64_t*>(offsets)[index];
    // A negative int32 reads as 2^31 or more, which no valid int32 offset may follow.
    return static_cast<const uint32_t*>(offsets)[index];
  }

  /// The offsets from `segment` to `segment + last`, with the last of them repeated to fill `into`.
  template <int kCount>
  void read(int64_t segment, int last, int64_t (&into)[kCount]) const {
    const bool back = is_mirrored();
    if (back) segment = live() - segment;
    const auto fill = [&](auto at) {
#pragma unroll
      for (int i = 0; i < kCount; ++i)
        into[i] = back ? int64_t(uint64_t(total) - at(-lesser(i, last))) : at(lesser(i, last));
    };
    if (form == Form::Length)
      return fill([&](int i) { return lesser((segment + i) * length, total); });
    if (form == Form::Int64)
      return fill([&](int i) { return (static_cast<const int64_t*>(offsets) + segment)[i]; });
    fill([&](int i) { return (static_cast<const uint32_t*>(offsets) + segment)[i]; });
  }

  [[nodiscard]] bool cover(int64_t rows) const {
    const bool fits = form != Form::Int32 || rows <= 0x7fffffff;
    return fits && offset(0) == 0 && offset(live()) == rows;
  }

  /// The first segment that starts at or after `row`, or their count. Even over unsorted offsets
  /// this never decreases as `row` grows, so the tiles' ranges of segments leave none out.
  [[nodiscard]] int64_t first_from(int64_t row) const { return search(row, 0, live()); }

  /// The segment that holds `row`, over valid offsets. The search widens from segment `near`.
  [[nodiscard]] int64_t holding(int64_t row, int64_t near) const {
    int64_t low = greater<int64_t>(near, 0);
    int64_t high = low + 1;
    const int64_t last = live();
    for (int64_t reach = 1; offset(low) > row; reach *= 2) {
      high = low;
      low = greater<int64_t>(low - reach, 0);
    }
    for (int64_t reach = 1; offset(high) <= row; reach *= 2) {
      low = high;
      high = lesser(high + reach, last);
    }
    return search(row + 1, low + 1, high) - 1;
  }

  /// The number of turns does not depend on `row`, so a warp that searches one range stays whole.
  /// One that splits here can hang in a repair: the assemblers of CUDA 12.8 to 13.0 may fail to
  /// join it again before the barrier that follows.
  [[nodiscard]] int64_t search(int64_t row, int64_t low, int64_t high) const {
    for (int64_t left = high - low; left > 0; left >>= 1) {
      const int64_t middle = low + ((left + 1) >> 1);
      if (offset(middle - 1) < row) low = middle;
    }
    return low;
  }
};

}  // namespace scanjit::kernel
