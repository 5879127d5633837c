// Validity bitmaps, laid out as Arrow's: a row's bit counts from the lowest of each byte.
#pragma once

#include <cstddef>
#include <cstdint>

#include "scanjit/array.hpp"
#include "scanjit/column.hpp"

namespace scanjit::engine {

inline bool is_valid(Validity validity, std::size_t row) {
  const std::size_t bit = validity.offset + row;
  return validity.bits == nullptr || (validity.bits[bit / 8] >> bit % 8 & 1) != 0;
}

std::size_t count_nulls(Validity validity, std::size_t rows);

/// A new bitmap. Copies share its memory.
class Bitmap {
 public:
  /// With every bit set.
  explicit Bitmap(std::size_t rows);
  /// With the bits set whose Bool in `flags` equals `value`. They are dense and on the host.
  Bitmap(Column flags, bool value);

  void clear(std::size_t row) { bytes()[row / 8] &= ~(1 << row % 8); }
  /// Clears, from the row `first` on, the bits that are clear among the first `rows` of `other`.
  void intersect(std::size_t first, Validity other, std::size_t rows);

  [[nodiscard]] Validity validity() const { return {bytes()}; }
  [[nodiscard]] const Array& memory() const { return memory_; }

 private:
  [[nodiscard]] std::uint8_t* bytes() const { return static_cast<std::uint8_t*>(memory_.data()); }

  Array memory_;
};

}  // namespace scanjit::engine
