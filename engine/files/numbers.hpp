// Numbers to and from text, directly in their own type and in no locale.
#pragma once

#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include "scanjit/types.hpp"

namespace scanjit::files {

/// Whether `type` only stores values, which are computed with as `float`.
inline bool is_half(Type type) { return type == Type::Float16 || type == Type::BFloat16; }

inline bool has_nan(Type type) {
  return type == Type::Float32 || type == Type::Float64 || is_half(type);
}

/// Calls `function(std::type_identity<T>{})`, where `T` is the C++ type in which values of `type`
/// are computed. Unless `is_half(type)`, it is also how they are stored.
template <class Function>
decltype(auto) with_type(Type type, Function function) {
  switch (type) {
    case Type::Bool: return function(std::type_identity<bool>{});
    case Type::Int8: return function(std::type_identity<std::int8_t>{});
    case Type::Int16: return function(std::type_identity<std::int16_t>{});
    case Type::Int32: return function(std::type_identity<std::int32_t>{});
    case Type::Int64: return function(std::type_identity<std::int64_t>{});
    case Type::UInt8: return function(std::type_identity<std::uint8_t>{});
    case Type::UInt16: return function(std::type_identity<std::uint16_t>{});
    case Type::UInt32: return function(std::type_identity<std::uint32_t>{});
    case Type::UInt64: return function(std::type_identity<std::uint64_t>{});
    case Type::Float16:
    case Type::BFloat16:
    case Type::Float32: return function(std::type_identity<float>{});
    case Type::Float64: break;
  }
  return function(std::type_identity<double>{});
}

/// None if the value would change.
template <class To, class From>
std::optional<To> convert_exactly(From value) {
  const long double exact = value;  // It holds every value of every type.
  if constexpr (std::is_integral_v<To>) {
    using Limits = std::numeric_limits<To>;
    const bool fits = exact >= Limits::min() && exact <= Limits::max();
    if (!fits) return std::nullopt;
  }
  const auto converted = static_cast<To>(exact);
  if (converted == exact || std::isnan(exact)) return converted;
  return std::nullopt;
}

/// Without the spaces, tabs and no-break spaces around it.
std::string_view trim(std::string_view text);

/// Whether a cell is empty, or is `NA` or another program's word for that.
bool is_missing(std::string_view text);

/// None unless all of `text` is a value of `type`. A floating-point number rounds, but not to zero
/// or infinity. An integer may be spelt `3.0` or `1e5`; a bool `true`, `FALSE`, `0` or `1`.
std::optional<Scalar> parse_scalar(std::string_view text, Type type);

template <Element T>
std::optional<T> parse_number(std::string_view text) {
  const std::optional<Scalar> value = parse_scalar(text, type_of<T>);
  return value ? value->as<T>() : std::nullopt;
}

/// For text that `parse_scalar` refused.
std::string why_unreadable(std::string_view text, Type type);

/// Room for the text of any number or time.
using NumberBuffer = std::array<char, 64>;

/// The shortest text that reads back as `value`.
template <Element T>
std::string_view format_number(T value, NumberBuffer& buffer) {
  if constexpr (std::is_same_v<T, bool>) {
    return value ? "true" : "false";
  } else {
    if (std::isnan(value)) return "nan";  // Its sign differs between devices.
    return {buffer.data(), std::to_chars(buffer.data(), buffer.data() + buffer.size(), value).ptr};
  }
}

}  // namespace scanjit::files
