// Names of types, and conversions between them.
#include "analysis/ir/value.hpp"

#include <array>
#include <cmath>
#include <limits>

namespace scanjit::ir {
namespace {

template <class To, class From>
To convert(From value) {
  if constexpr (std::is_floating_point_v<From> && is_integer(type_of<To>)) {
    using Limits = std::numeric_limits<To>;
    if (std::isnan(value)) return 0;
    if (value <= static_cast<From>(Limits::min())) return Limits::min();
    if (value >= static_cast<From>(Limits::max())) return Limits::max();
  }
  return static_cast<To>(value);
}

}  // namespace

std::string_view spelling(Type type) {
  static constexpr std::array kSpellings = {"bool",     "int8_t",  "int16_t",  "int32_t",
                                            "int64_t",  "uint8_t", "uint16_t", "uint32_t",
                                            "uint64_t", "float",   "double"};
  return kSpellings.at(static_cast<std::size_t>(type));
}

Value Value::to(Type target) const {
  return dispatch(type, [&]<class From>(From) {
    return dispatch(target, [&]<class To>(To) { return of(convert<To>(get<From>())); });
  });
}

}  // namespace scanjit::ir
