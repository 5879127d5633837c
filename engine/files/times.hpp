// Reads one date, time or duration, as ISO 8601 or a spreadsheet writes it.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "engine/files/clock.hpp"

namespace scanjit::files {

/// Of a date that starts neither with a year of four digits nor with a month's name.
enum class DateOrder : std::uint8_t { DayFirst, MonthFirst, YearFirst };

struct Time {
  Nanoseconds nanoseconds = 0;  ///< Of a duration, or from 1970: in UTC if the time is `zoned`.
  bool duration = false;
  bool zoned = false;
  bool colons = false;      ///< Whether it has hours and minutes, and if a duration nothing else.
  bool ordered = false;     ///< Whether the `DateOrder` had a say.
  bool short_year = false;  ///< Two digits, which are taken to be from 1969 to 2068.
};

/// A date such as `2024-03`, `2024/3/9`, `09.03.2024` or `Sat, 9 Mar 2024`; then perhaps `14:05`,
/// `14:05:59.25` or `2:05 PM`; then perhaps `Z`, `UTC` or `+01:00`. Or a duration: `P1DT2H`,
/// `1 days 02:00:00`, or hours and minutes alone.
std::optional<Time> parse_time(std::string_view text, DateOrder order);

/// Whether some order reads it.
bool is_time(std::string_view text);

}  // namespace scanjit::files
