// The types of columns, and single values of them.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include "scanjit/api.hpp"

namespace scanjit {

enum class Type : std::uint8_t {
  Bool,
  Int8,
  Int16,
  Int32,
  Int64,
  UInt8,
  UInt16,
  UInt32,
  UInt64,
  Float32,
  Float64,
  /// These two are for storage: a column of either serves an operator's `float`.
  Float16,
  BFloat16,
};

/// NumPy's name for the type: `float32`.
SCANJIT_API std::string_view to_string(Type type);
SCANJIT_API std::optional<Type> type_named(std::string_view name);
SCANJIT_API std::size_t size_of(Type type);

/// A C++ type that a column can hold.
template <class T>
concept Element = std::is_arithmetic_v<T> && sizeof(T) <= 8;

template <Element T>
inline constexpr Type type_of = [] {
  if (std::is_same_v<T, bool>) return Type::Bool;
  if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? Type::Float32 : Type::Float64;
  const Type narrowest = std::is_signed_v<T> ? Type::Int8 : Type::UInt8;
  return static_cast<Type>(static_cast<int>(narrowest) + std::countr_zero(sizeof(T)));
}();

/// One number, with its type.
class SCANJIT_API Scalar {
 public:
  template <Element T>
  Scalar(T value) : Scalar(type_of<T>, &value) {}
  /// Copies a value of `type` from host memory.
  Scalar(Type type, const void* value);

  [[nodiscard]] Type type() const { return type_; }
  [[nodiscard]] const void* data() const { return &bits_; }

  /// The same number as another type. Floating-point types round; none if more would be lost.
  [[nodiscard]] std::optional<Scalar> to(Type type) const;

  template <Element T>
  [[nodiscard]] std::optional<T> as() const {
    const std::optional<Scalar> converted = to(type_of<T>);
    if (!converted) return std::nullopt;
    T value{};
    std::memcpy(&value, converted->data(), sizeof value);
    return value;
  }

 private:
  Type type_;
  std::uint64_t bits_ = 0;
};

/// The shortest text that reads back as the same value.
SCANJIT_API std::string to_string(Scalar value);

}  // namespace scanjit
