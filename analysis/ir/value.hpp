// The IR's scalar types, and constants of them.
#pragma once

#include <bit>
#include <cstdint>
#include <string_view>
#include <type_traits>

namespace scanjit::ir {

enum class Type : std::uint8_t { Bool, I8, I16, I32, I64, U8, U16, U32, U64, F32, F64 };

/// Calls `function` with a zero of the C++ type that `type` stands for.
template <class Function>
constexpr decltype(auto) dispatch(Type type, Function&& function) {
  switch (type) {
    case Type::Bool: return function(bool{});
    case Type::I8: return function(std::int8_t{});
    case Type::I16: return function(std::int16_t{});
    case Type::I32: return function(std::int32_t{});
    case Type::I64: return function(std::int64_t{});
    case Type::U8: return function(std::uint8_t{});
    case Type::U16: return function(std::uint16_t{});
    case Type::U32: return function(std::uint32_t{});
    case Type::U64: return function(std::uint64_t{});
    case Type::F32: return function(float{});
    case Type::F64: break;
  }
  return function(double{});
}

constexpr Type integer_type(int bytes, bool is_signed) {
  const Type narrowest = is_signed ? Type::I8 : Type::U8;
  return static_cast<Type>(static_cast<int>(narrowest) +
                           std::countr_zero(static_cast<unsigned>(bytes)));
}

template <class T>
constexpr Type type_of = std::is_same_v<T, bool>     ? Type::Bool
                         : std::is_same_v<T, float>  ? Type::F32
                         : std::is_same_v<T, double> ? Type::F64
                                                     : integer_type(sizeof(T), std::is_signed_v<T>);

constexpr bool is_float(Type type) { return type >= Type::F32; }
constexpr bool is_integer(Type type) { return type != Type::Bool && !is_float(type); }
constexpr bool is_signed_integer(Type type) { return type >= Type::I8 && type <= Type::I64; }
constexpr int size_of(Type type) {
  return dispatch(type, [](auto zero) { return static_cast<int>(sizeof zero); });
}
constexpr int bits_of(Type type) { return type == Type::Bool ? 1 : 8 * size_of(type); }

/// The type as C++ spells it: `float`, `uint8_t`.
std::string_view spelling(Type type);

/// A constant. Two are equal when their bits are, so NaN equals itself and 0.0 differs from -0.0.
struct Value {
  Type type = Type::Bool;
  std::uint64_t bits = 0;  ///< The object representation, zero-extended.

  template <class T>
  static constexpr Value of(T number) {
    if constexpr (std::is_same_v<T, float>) {
      return {Type::F32, std::bit_cast<std::uint32_t>(number)};
    } else if constexpr (std::is_same_v<T, double>) {
      return {Type::F64, std::bit_cast<std::uint64_t>(number)};
    } else if constexpr (std::is_same_v<T, bool>) {
      return {Type::Bool, number ? 1U : 0U};
    } else {
      return {type_of<T>, static_cast<std::make_unsigned_t<T>>(number)};
    }
  }

  /// The bits read as a `T`, which is the value itself when `T` is its type.
  template <class T>
  [[nodiscard]] constexpr T get() const {
    if constexpr (std::is_same_v<T, float>) {
      return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    } else if constexpr (std::is_same_v<T, double>) {
      return std::bit_cast<double>(bits);
    } else {
      return static_cast<T>(bits);
    }
  }

  /// The value converted as `Op::Cast` does.
  [[nodiscard]] Value to(Type target) const;

  template <class T>
  [[nodiscard]] T as() const {
    return to(type_of<T>).template get<T>();
  }

  bool operator==(const Value&) const = default;
};

}  // namespace scanjit::ir
