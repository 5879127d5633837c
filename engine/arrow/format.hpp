// What Arrow's format strings say about a type's name and its layout in memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "scanjit/types.hpp"

namespace scanjit::engine::arrow {

enum class Layout : std::uint8_t {
  Unreadable,
  Null,
  Bits,
  Numbers,
  Offsets32,  ///< Text or bytes, as are the next three.
  Offsets64,
  Views,
  Fixed,
  Decimal,
};

inline bool is_text(Layout layout) {
  return layout >= Layout::Offsets32 && layout <= Layout::Views;
}

struct Format {
  std::string name;  ///< As Arrow's own libraries print it.
  Layout layout = Layout::Unreadable;
  Type type = Type::Bool;   ///< In which `Numbers` are stored.
  std::string_view unit{};  ///< Of a time.
  std::size_t width = 0;    ///< The bytes of a `Fixed` or a `Decimal` value.
};

Format parse_format(std::string_view text);
/// Empty for a type that Arrow lacks.
std::string_view format_of(Type type);

}  // namespace scanjit::engine::arrow
