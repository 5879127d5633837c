// Reads a column of any type as unsigned keys that compare as its values do.
#pragma once

#include <cstdint>

#include "scanjit/column.hpp"

#ifdef __CUDACC__
#define SCANJIT_ANYWHERE __host__ __device__
#else
#define SCANJIT_ANYWHERE
#endif

namespace scanjit::engine {

/// A hash whose high bits are the good ones. One product alone would pile up keys whose step is
/// near a Fibonacci number.
SCANJIT_ANYWHERE inline std::uint64_t scramble(std::uint64_t key) {
  constexpr std::uint64_t kGolden = 0x9e37'79b9'7f4a'7c15;
  const std::uint64_t mixed = key * kGolden;
  return (mixed ^ mixed >> 32) * kGolden;
}

class Keys {
 public:
  explicit Keys(const Column& column)
      : data_(column.data()),
        stride_(column.stride()),
        bytes_(static_cast<int>(size_of(column.type()))),
        is_bool_(column.type() == Type::Bool),
        infinity_(infinity_of(column.type())),
        zero_(column.type() == Type::Bool || is_unsigned(column.type())
                  ? 0
                  : std::uint64_t{1} << (bits() - 1)) {}

  [[nodiscard]] SCANJIT_ANYWHERE int bits() const { return 8 * bytes_; }
  /// The key of the value 0.
  [[nodiscard]] SCANJIT_ANYWHERE std::uint64_t zero() const { return zero_; }

  SCANJIT_ANYWHERE std::uint64_t operator[](std::int64_t row) const {
    switch (bytes_) {
      case 1: return key_of(load<std::uint8_t>(row));
      case 2: return key_of(load<std::uint16_t>(row));
      case 4: return key_of(load<std::uint32_t>(row));
      default: return key_of(load<std::uint64_t>(row));
    }
  }

  /// An integer's value. Negative ones come out as 2^63 or more, so one test checks both bounds.
  [[nodiscard]] SCANJIT_ANYWHERE std::uint64_t integer(std::int64_t row) const {
    return (*this)[row] - zero_;
  }

  /// `Bits` is the unsigned type of the column's width.
  template <class Bits>
  [[nodiscard]] SCANJIT_ANYWHERE Bits load(std::int64_t row) const {
    return static_cast<const Bits*>(data_)[row * stride_];
  }

  /// Both zeros of a float have one key, and every NaN has the greatest.
  template <class Bits>
  [[nodiscard]] SCANJIT_ANYWHERE Bits key_of(Bits value) const {
    const auto sign = static_cast<Bits>(zero_);
    if (sizeof(Bits) == 1 && is_bool_) return value != 0;
    if (infinity_ == 0) return value ^ sign;
    const auto magnitude = static_cast<Bits>(value & ~sign);
    if (magnitude > static_cast<Bits>(infinity_)) return static_cast<Bits>(~Bits{0});
    return static_cast<Bits>(value == magnitude ? sign + magnitude : sign - magnitude);
  }

 private:
  static bool is_unsigned(Type type) { return type >= Type::UInt8 && type <= Type::UInt64; }

  /// 0 for integers.
  static std::uint64_t infinity_of(Type type) {
    switch (type) {
      case Type::Float16: return 0x7c00;
      case Type::BFloat16: return 0x7f80;
      case Type::Float32: return 0x7f80'0000;
      case Type::Float64: return 0x7ff0'0000'0000'0000;
      default: return 0;
    }
  }

  const void* data_;
  std::int64_t stride_;
  int bytes_;
  bool is_bool_;
  std::uint64_t infinity_;
  std::uint64_t zero_;
};

}  // namespace scanjit::engine
