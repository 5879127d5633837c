// Reads a bitmap a byte at a time.
#pragma once

#include "templates/common/stored.hpp"

namespace scanjit::kernel {

/// Gives a byte of 0 or 1 for each of `count` bits, which is a multiple of 8.
inline void unpack_bits(const Bit* first, int count, uint8_t* bytes) {
  const auto* packed = reinterpret_cast<const uint8_t*>(reinterpret_cast<uint64_t>(first) >> 3);
  const int shift = int(reinterpret_cast<uint64_t>(first) & 7);
  const int next = shift > 0;  // No byte past the last bit may be read.
  for (int i = 0; i < count / 8; ++i) {
    const uint64_t eight = (packed[i] | packed[i + next] << 8) >> shift & 0xff;
    const uint64_t apart = (eight * 0x0101010101010101 & 0x8040201008040201) + 0x7f7f7f7f7f7f7f7f;
    const uint64_t flags = apart >> 7 & 0x0101010101010101;
    __builtin_memcpy(bytes + 8 * i, &flags, 8);
  }
}

}  // namespace scanjit::kernel
