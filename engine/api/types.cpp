// The names and sizes of types, and conversions of single values between them.
#include "scanjit/types.hpp"

#include <array>
#include <cmath>
#include <limits>

#include <fmt/format.h>

namespace scanjit {
namespace {

/// Holds every value of every type, so a conversion through it rounds at most once.
using Exact = long double;
static_assert(std::numeric_limits<Exact>::digits >= 64);

template <class T>
T load(const void* memory) {
  T value{};
  std::memcpy(&value, memory, sizeof value);
  return value;
}

template <class T>
std::optional<Scalar> narrow(Exact value) {
  if constexpr (std::is_floating_point_v<T>) {
    const auto rounded = static_cast<T>(value);
    if (std::isinf(rounded) && !std::isinf(value)) return std::nullopt;
    return rounded;
  } else {
    using Limits = std::numeric_limits<T>;
    const bool fits = value >= Limits::min() && value <= Limits::max();
    if (!fits || value != std::trunc(value)) return std::nullopt;
    return static_cast<T>(value);
  }
}

struct Traits {
  std::string_view name;
  std::size_t size;
  Exact (*widen)(const void*);
  std::optional<Scalar> (*narrow)(Exact);
  std::string (*print)(const void*);
};

template <class T>
constexpr Traits describe(std::string_view name) {
  return {name, sizeof(T), [](const void* value) -> Exact { return load<T>(value); }, narrow<T>,
          [](const void* value) { return fmt::to_string(+load<T>(value)); }};
}

/// In the order of `Type`.
constexpr std::array kTraits = {
    describe<bool>("bool"),
    describe<std::int8_t>("int8"),
    describe<std::int16_t>("int16"),
    describe<std::int32_t>("int32"),
    describe<std::int64_t>("int64"),
    describe<std::uint8_t>("uint8"),
    describe<std::uint16_t>("uint16"),
    describe<std::uint32_t>("uint32"),
    describe<std::uint64_t>("uint64"),
    describe<float>("float32"),
    describe<double>("float64"),
};

const Traits& traits(Type type) { return kTraits.at(static_cast<std::size_t>(type)); }

}  // namespace

std::string_view to_string(Type type) { return traits(type).name; }

std::optional<Type> type_named(std::string_view name) {
  for (std::size_t i = 0; i < kTraits.size(); ++i) {
    if (kTraits[i].name == name) return static_cast<Type>(i);
  }
  return std::nullopt;
}

std::size_t size_of(Type type) { return traits(type).size; }

Scalar::Scalar(Type type, const void* value) : type_(type) {
  std::memcpy(&bits_, value, size_of(type));
  // A caller's byte may be any non-zero value; a C++ `bool` may not.
  if (type == Type::Bool) bits_ = bits_ != 0 ? 1 : 0;
}

std::optional<Scalar> Scalar::to(Type type) const {
  if (type == type_) return *this;
  return traits(type).narrow(traits(type_).widen(data()));
}

std::string to_string(Scalar value) {
  if (value.type() == Type::Bool) return load<bool>(value.data()) ? "true" : "false";
  return traits(value.type()).print(value.data());
}

}  // namespace scanjit
