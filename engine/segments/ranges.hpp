// Reads begin and end offsets, whose values may be anything.
#pragma once

#include <cstdint>

#include "engine/segments/arrange.hpp"
#include "engine/segments/keys.hpp"

namespace scanjit::engine {

/// The length of a range that leaves the rows. Sums of lengths saturate here, so they never
/// overflow, and the total alone says whether every range was inside.
inline constexpr std::uint64_t kOutside = std::uint64_t{1} << 61;

SCANJIT_ANYWHERE inline std::uint64_t add_lengths(std::uint64_t a, std::uint64_t b) {
  return a + b < kOutside ? a + b : kOutside;
}

struct Range {
  std::uint64_t output;  ///< Its first row there. Anything, if the range is empty.
  std::uint64_t length;
};

class Ranges {
 public:
  explicit Ranges(const Arrangement& arrangement)
      : begins_(arrangement.columns[0]),
        ends_(arrangement.columns[1]),
        outputs_(arrangement.columns[arrangement.columns.size() > 2 ? 2 : 0]),
        rows_(arrangement.rows),
        output_rows_(arrangement.output_rows) {}

  [[nodiscard]] SCANJIT_ANYWHERE std::uint64_t output(std::int64_t index) const {
    return outputs_.integer(index);
  }

  /// Whether it is read and written where it would be if these were offsets.
  [[nodiscard]] SCANJIT_ANYWHERE bool follows_on(std::int64_t index) const {
    const std::uint64_t begin = begins_[index];
    return begin == (index == 0 ? begins_.zero() : ends_[index - 1]) && begin == outputs_[index] &&
           begin <= ends_[index];
  }

  SCANJIT_ANYWHERE Range operator[](std::int64_t index) const {
    const std::uint64_t begin = begins_[index];
    const std::uint64_t end = ends_[index];
    const Range range{output(index), end > begin ? end - begin : 0};
    const bool inside = fits(begin - begins_.zero(), range.length, rows_) &&
                        (output_rows_ < 0 || fits(range.output, range.length, output_rows_));
    if (range.length == 0 || (inside && range.length < kOutside)) return range;
    return {range.output, kOutside};
  }

 private:
  SCANJIT_ANYWHERE static bool fits(std::uint64_t first, std::uint64_t length, std::uint64_t rows) {
    return first <= rows && length <= rows - first;
  }

  Keys begins_;
  Keys ends_;
  Keys outputs_;
  std::int64_t rows_;
  std::int64_t output_rows_;
};

}  // namespace scanjit::engine
