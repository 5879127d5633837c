// Works on bitmaps a word at a time, at any offset, and reads no byte past their last bit.
#include "engine/core/bitmap.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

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

/// A bit for each of 16 bytes, which is set if that is zero.
std::uint16_t zeros_among(const char* bytes) {
#ifdef __SSE2__
  // NOLINTBEGIN(portability-simd-intrinsics)
  const __m128i all = _mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes));
  return _mm_movemask_epi8(_mm_cmpeq_epi8(all, _mm_setzero_si128()));
  // NOLINTEND(portability-simd-intrinsics)
#else
  constexpr std::uint64_t kLowSeven = 0x7f7f'7f7f'7f7f'7f7f;
  constexpr std::uint64_t kGather = 0x0002'0408'1020'4081;  // Each byte's top bit to the top byte.
  const auto of_eight = [](const char* first) {
    std::uint64_t word = 0;
    std::memcpy(&word, first, sizeof word);
    return ~(((word & kLowSeven) + kLowSeven) | word | kLowSeven) * kGather >> 56;
  };
  return of_eight(bytes) | of_eight(bytes + 8) << 8;
#endif
}

}  // namespace

std::size_t count_nulls(Validity validity, std::size_t rows) {
  if (validity.bits == nullptr || rows == 0) return 0;
  // Whole words from a byte's boundary need no shifts, so their loop is vectorised.
  std::size_t row = std::min(rows, 8 - validity.offset % 8);
  std::size_t nulls = std::popcount(nulls_from(validity, 0, row));
  const std::uint8_t* first = validity.bits + (validity.offset + row) / 8;
  const std::size_t words = (rows - row) / 64;
  for (std::size_t i = 0; i < words; ++i) {
    std::uint64_t word = 0;
    std::memcpy(&word, first + 8 * i, sizeof word);
    nulls += std::popcount(~word);
  }
  for (row += 64 * words; row < rows; row += kStep)
    nulls += std::popcount(nulls_from(validity, row, rows));
  return nulls;
}

// A word to spare lets `intersect` work on whole ones.
Bitmap::Bitmap(std::size_t rows) : memory_(Type::UInt8, rows / 8 + 8) {
  std::memset(bytes(), 0xff, memory_.size());
}

Bitmap::Bitmap(Column flags, bool value) : Bitmap(flags.size()) {
  const auto* from = static_cast<const char*>(flags.data());
  const auto pack = [to = bytes(), flip = value ? 0xffff : 0](std::size_t row,
                                                              const char* sixteen) {
    const std::uint16_t bits = zeros_among(sixteen) ^ flip;
    std::memcpy(to + row / 8, &bits, sizeof bits);
  };
  const std::size_t whole = flags.size() / 16 * 16;
  for (std::size_t row = 0; row < whole; row += 16) pack(row, from + row);
  std::array<char, 16> rest{};
  std::copy(from + whole, from + flags.size(), rest.begin());
  pack(whole, rest.data());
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
