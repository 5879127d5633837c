// Where segments start. Offsets may be any numbers at all, and nothing here reads out of bounds.
#pragma once

#include "templates/common/types.hpp"

namespace scanjit::kernel {

struct Segments {
  enum class Form : uint8_t { Length, Int32, UInt32, Int64 };

  const void* offsets;  ///< `count + 1` of them, unless every segment has the same `length`.
  int64_t count;
  int64_t length;
  Form form;

  /// Calls `use` with a function from a segment to its first row, so that a loop over many
  /// segments tests the form once.
  template <class Use>
  auto with_offsets(Use use) const {  // NOLINT(modernize-use-nodiscard)
    if (form == Form::Length) return use([&](int64_t i) { return i * length; });
    if (form == Form::Int64)
      return use([&](int64_t i) { return static_cast<const int64_t*>(offsets)[i]; });
    // A negative int32 reads as 2^31 or more, which no valid int32 offset may follow.
    return use([&](int64_t i) { return int64_t{static_cast<const uint32_t*>(offsets)[i]}; });
  }

  [[nodiscard]] int64_t offset(int64_t segment) const {
    return with_offsets([&](auto at) { return at(segment); });
  }

  [[nodiscard]] bool cover(int64_t rows) const {
    const bool fits = form != Form::Int32 || rows <= 0x7fffffff;
    return fits && offset(0) == 0 && offset(count) == rows;
  }

  /// The first segment that starts at or after `row`, or `count`. Even over unsorted offsets this
  /// never decreases as `row` grows, so the tiles' ranges of segments leave none out.
  [[nodiscard]] int64_t first_from(int64_t row) const {
    // Probes of one round do not wait for each other, and memory latency is what a search costs.
    constexpr int kWays = 8;
    return with_offsets([&](auto at) {
      int64_t low = 0;
      for (int64_t size = count; size > 0;) {
        const int64_t step = size / kWays + 1;
        int64_t passed = 0;
        for (int way = 1; way < kWays; ++way) {
          const bool before = at(low + lesser(way * step, size) - 1) < row;
          passed += before && way * step <= size ? step : 0;
        }
        low += passed;
        size = lesser(step - 1, size - passed);
      }
      return low;
    });
  }

  [[nodiscard]] int64_t holding(int64_t row) const { return first_from(row + 1) - 1; }
};

}  // namespace scanjit::kernel
