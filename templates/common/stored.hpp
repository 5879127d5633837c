// The types that a column may be stored in, besides an operator's own. The two 16-bit
// floating-point types round to nearest even.
#pragma once

#include "templates/common/ops.hpp"

namespace scanjit::kernel {

/// A Bool that is read as a number. Any byte that is not zero is 1.
struct Flag {
  uint8_t byte;

  operator bool() const { return byte != 0; }
};

/// One of a bitmap's bits. A pointer into the caller's memory counts in bits, so that strides and
/// lags apply as they do to bytes. It has to be read with `value_at`, and a copy is then a byte.
struct Bit : Flag {};

template <class T>
T value_at(const T* address) {
  return *address;
}

inline Bit value_at(const Bit* address) {
  const auto bit = reinterpret_cast<uint64_t>(address);
  return {{uint8_t(*reinterpret_cast<const uint8_t*>(bit >> 3) >> (bit & 7) & 1)}};
}

template <class T>
inline constexpr bool kIsBit = false;
template <>
inline constexpr bool kIsBit<Bit> = true;

struct Float16 {
  uint16_t bits;

  Float16() = default;

#ifdef __CUDACC__
  explicit Float16(float value) { asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value)); }

  operator float() const {
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
  }
#else
  explicit Float16(float value) {
    const auto word = op::bit_cast<uint32_t>(value);
    const uint32_t magnitude = word & 0x7fffffff;
    // Adding a half leaves a subnormal result, rounded, in the low bits.
    const uint32_t subnormal = op::bit_cast<uint32_t>(op::fabs(value) + 0.5F) & 0x7ff;
    const uint32_t normal =
        lesser((magnitude - (kRebias << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13, kInfinity);
    const uint32_t rounded = value != value               ? kInfinity | 0x200
                             : op::fabs(value) < 0x1p-14F ? subnormal
                                                          : normal;
    bits = uint16_t((word >> 16 & 0x8000) | rounded);
  }

  operator float() const {
    const uint32_t magnitude = bits & 0x7fff;
    const auto shifted =
        op::bit_cast<float>(magnitude << 13 | (magnitude >= kInfinity ? 0x7f800000 : 0));
    const float value = shifted * 0x1p112F;
    return (bits & 0x8000) != 0 ? -value : value;
  }

  static constexpr uint32_t kRebias = 127 - 15;
  static constexpr uint32_t kInfinity = 0x7c00;
#endif
};

struct BFloat16 {
  uint16_t bits;

  BFloat16() = default;

  explicit BFloat16(float value) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(value));
#else
    const auto word = op::bit_cast<uint32_t>(value);
    bits = uint16_t(value != value ? 0x7fff : (word + 0x7fff + (word >> 16 & 1)) >> 16);
#endif
  }

  operator float() const { return op::bit_cast<float>(uint32_t{bits} << 16); }
};

}  // namespace scanjit::kernel
