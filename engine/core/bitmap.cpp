// Works on bitmaps a word at a time, at any offset, and reads no byte past their last bit.
#include "engine/core/bitmap.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace scanjit::engine {
namespace {

constexpr std::size_t kStep = 56;  // So many bits fit a word, wherever in a byte they start.

/// A bit for each null among the rows from `first` to `end`, or the first `kStep` of those.
std::uint64_t nulls_from(Validity validity, std::size_t first, std::size_t end) {
  const std::size_t bit = validity.offset + first;
  const std::size_t count = std::min(kStep, end - first);
  std::uint64_t word = 0;
  if (end - first >= 64) {
    std::memcpy(&word, validity.bits + bit / 8, sizeof word);
  } else {
    std::memcpy(&word, validity.bits + bit / 8, (bit % 8 + count + 7) / 8);
  }
  return ~word >> bit % 8 & ((std::uint64_t{1} << count) - 1);
}

}  // namespace

std::size_t count_nulls(Validity validity, std::size_t rows) {
  std::size_t nulls = 0;
  for (std::size_t row = 0; validity.bits != nullptr && row < rows; row += kStep)
    nulls += std::popcount(nulls_from(validity, row, rows));
  return nulls;
}

// A word to spare lets `intersect` work on whole ones.
Bitmap::Bitmap(std::size_t rows) : memory_(Type::UInt8, rows / 8 + 8) {
  std::memset(bytes(), 0xff, memory_.size());
}

Bitmap::Bitmap(Column flags, bool value) : Bitmap(flags.size()) {
  constexpr std::uint64_t kLowSeven = 0x7f7f'7f7f'7f7f'7f7f;
  constexpr std::uint64_t kGather = 0x0002'0408'1020'4081;  // Each byte's top bit to the top byte.
  const auto* from = static_cast<const char*>(flags.data());
  std::uint8_t* to = bytes();
  const auto pack = [&](std::size_t byte, std::size_t count) {
    std::uint64_t word = 0;
    std::memcpy(&word, from + 8 * byte, count);
    const std::uint64_t nonzero = (((word & kLowSeven) + kLowSeven) | word) & ~kLowSeven;
    to[byte] = nonzero * kGather >> 56 ^ (value ? 0 : 0xff);
  };
  const std::size_t whole = flags.size() / 8;
  for (std::size_t byte = 0; byte < whole; ++byte) pack(byte, 8);
  if (flags.size() % 8 != 0) pack(whole, flags.size() % 8);
}

void Bitmap::intersect(std::size_t first, Validity other, std::size_t rows) {
  for (std::size_t row = 0; other.bits != nullptr && row < rows; row += kStep) {
    std::uint8_t* at = bytes() + (first + row) / 8;
    std::uint64_t word = 0;
    std::memcpy(&word, at, sizeof word);
    word &= ~(nulls_from(other, row, rows) << (first + row) % 8);
    std::memcpy(at, &word, sizeof word);
  }
}

}  // namespace scanjit::engine
