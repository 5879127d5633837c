// Times and durations as counts of ticks, as NumPy keeps them, and their text.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>

#include "engine/files/numbers.hpp"

namespace scanjit::files {

/// From the longest to the shortest.
enum class Tick : std::uint8_t { Year, Month, Week, Day, Hour, Minute, Second, Milli, Micro, Nano };

/// NumPy's name: `D`, `us`.
std::string_view name_of(Tick tick);
std::optional<Tick> tick_named(std::string_view name);

/// Wide enough for any 64-bit count of ticks up to a week.
using Nanoseconds = __int128;

/// Years and months have their mean length, as in NumPy.
constexpr std::int64_t length_of(Tick tick) {
  constexpr std::int64_t kSecond = 1'000'000'000;
  constexpr std::int64_t kLengths[] = {31'556'952 * kSecond,
                                       2'629'746 * kSecond,
                                       604'800 * kSecond,
                                       86'400 * kSecond,
                                       3600 * kSecond,
                                       60 * kSecond,
                                       kSecond,
                                       1'000'000,
                                       1000,
                                       1};
  return kLengths[static_cast<int>(tick)];
}

/// The count that stands for a null: NumPy's `NaT`.
inline constexpr std::int64_t kNotATime = std::numeric_limits<std::int64_t>::min();

/// What a column's counts mean.
struct Clock {
  Tick tick = Tick::Micro;
  bool durations = false;  ///< Or else times, from 1970.
  bool zoned = false;      ///< Whether times are known to be in UTC.
  Tick shown = tick;       ///< Text has the fields down to this one, even where they are zero.
  bool colons = false;     ///< Whether a duration is written as a time of day is.

  /// None for a duration in months or years, and for a month that no calendar has.
  [[nodiscard]] std::optional<Nanoseconds> nanoseconds(std::int64_t count) const;
  /// The longest tick, up to a day, of which `count` is a whole number.
  [[nodiscard]] Tick precision(std::int64_t count) const;
  /// As ISO 8601 writes it, with the fields down to `least`, which must be precise enough.
  [[nodiscard]] std::string_view text(std::int64_t count, Tick least, NumberBuffer& buffer) const;
};

}  // namespace scanjit::files
