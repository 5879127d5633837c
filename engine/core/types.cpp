// The names and sizes of types, and conversions of single values between them.
#include "scanjit/types.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include <fmt/format.h>

#include "scanjit/scan.hpp"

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

/// A binary floating-point format of 16 bits, which C++20 has no type for.
template <Type kType, int kFractionBits>
struct Half {
  static constexpr int kSign = 0x8000;
  static constexpr int kOne = 1 << kFractionBits;  ///< The significand's implicit bit.
  static constexpr int kInfinity = kSign - kOne;
  static constexpr int kLeastExponent = 2 - (1 << (14 - kFractionBits));

  static Exact widen(const void* memory) {
    const int bits = load<std::uint16_t>(memory);
    const int size = bits & ~kSign;
    const int binade = std::max((size / kOne) - 1, 0);
    Exact value = std::ldexp(size - (binade * kOne), kLeastExponent + binade - kFractionBits);
    if (size >= kInfinity) value = size == kInfinity ? INFINITY : NAN;
    return (bits & kSign) != 0 ? -value : value;
  }

  static std::optional<Scalar> narrow(Exact value) {
    Exact size = kInfinity + (std::isnan(value) ? kOne / 2 : 0);
    if (std::isfinite(value)) {
      // A significand that rounds up to two carries into the exponent by itself.
      const int exponent = std::max(std::ilogb(value), kLeastExponent);
      size = std::nearbyint(std::ldexp(std::abs(value), kFractionBits - exponent)) +
             ((exponent - kLeastExponent) * kOne);
      if (size >= kInfinity) return std::nullopt;
    }
    const auto bits = static_cast<std::uint16_t>(size + (std::signbit(value) ? kSign : 0));
    return Scalar(kType, &bits);
  }

  static std::string print(const void* memory) {
    const auto value = static_cast<double>(widen(memory));
    for (int digits = 1; std::isfinite(value); ++digits) {
      const std::string text = fmt::format("{:.{}g}", value, digits);
      double rounded = 0;
      std::from_chars(text.data(), text.data() + text.size(), rounded);
      const std::optional<Scalar> back = narrow(rounded);
      if (back && widen(back->data()) == value) return fmt::to_string(rounded);
    }
    return fmt::to_string(value);
  }
};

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

template <class Format>
constexpr Traits describe_half(std::string_view name) {
  return {name, 2, Format::widen, Format::narrow, Format::print};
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
    describe_half<Half<Type::Float16, 10>>("float16"),
    describe_half<Half<Type::BFloat16, 7>>("bfloat16"),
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

std::string_view to_string(Strategy strategy) {
  switch (strategy) {
    case Strategy::Scan: return "scan";
    case Strategy::Serial: return "serial";
    case Strategy::Speculative: return "speculative";
    case Strategy::Auto: break;
  }
  return "auto";
}

std::string_view to_string(CacheResult result) {
  switch (result) {
    case CacheResult::Miss: return "miss";
    case CacheResult::Disk: return "disk";
    case CacheResult::Memory: break;
  }
  return "memory";
}

}  // namespace scanjit
