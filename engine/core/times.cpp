// Reads durations as pandas and Polars write them. Months and years have no one length.
#include "scanjit/times.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <limits>
#include <utility>

#include "engine/core/convert.hpp"

namespace scanjit {
namespace {

using Nanoseconds = __int128;

struct Unit {
  std::array<std::string_view, 5> names;  // NumPy's comes first.
  std::int64_t nanoseconds;
};

constexpr std::int64_t kSecond = 1'000'000'000;
constexpr std::array<Unit, 8> kUnits{{
    {{"ns", "nanosecond", "nanoseconds"}, 1},
    {{"us", "microsecond", "microseconds"}, 1000},
    {{"ms", "millisecond", "milliseconds"}, 1'000'000},
    {{"s", "sec", "second", "seconds"}, kSecond},
    {{"m", "min", "minute", "minutes"}, 60 * kSecond},
    {{"h", "hr", "hour", "hours"}, 3600 * kSecond},
    {{"D", "d", "day", "days"}, 86'400 * kSecond},
    {{"W", "w", "week", "weeks"}, 604'800 * kSecond},
}};

// 0 for a name that is no unit's.
std::int64_t nanoseconds_in(std::string_view name) {
  const auto* unit = std::ranges::find_if(kUnits, [&](const Unit& each) {
    return !name.empty() && std::ranges::count(each.names, name) > 0;
  });
  return unit == kUnits.end() ? 0 : unit->nanoseconds;
}

std::string_view take_while(std::string_view& text, int (*holds)(int)) {
  const auto* end = std::ranges::find_if_not(text, [&](unsigned char c) { return holds(c) != 0; });
  const std::string_view taken(text.begin(), end);
  text.remove_prefix(taken.size());
  return taken;
}

// A number and its unit, taken off the front of `text`. None if it does not start with those.
std::optional<Nanoseconds> take_term(std::string_view& text) {
  constexpr std::size_t kMostDigits = 19;
  std::string digits(take_while(text, std::isdigit));
  const std::size_t whole = digits.size();
  if (text.starts_with('.')) digits += take_while(text = text.substr(1), std::isdigit);
  take_while(text, std::isspace);
  const std::int64_t unit = nanoseconds_in(take_while(text, std::isalpha));
  take_while(text, std::isspace);
  if (digits.empty() || digits.size() > kMostDigits || unit == 0) return std::nullopt;
  Nanoseconds scale = 1;
  for (std::size_t i = whole; i < digits.size(); ++i) scale *= 10;
  return (Nanoseconds{std::stoull(digits)} * unit + scale - 1) / scale;
}

}  // namespace

std::int64_t ticks_in(std::string_view duration, std::string_view unit) {
  const std::int64_t tick = nanoseconds_in(unit);
  if (tick == 0)
    engine::refuse("window", "a duration cannot be counted in '{}', only in ns up to weeks", unit);
  std::string_view rest = duration;
  take_while(rest, std::isspace);
  Nanoseconds total = 0;
  do {
    const std::optional<Nanoseconds> term = take_term(rest);
    if (!term) {
      engine::refuse("window",
                     "'{}' is not a duration such as '30min' or '1h30m'; the units are ns, us, ms, "
                     "s, min, h, d and w, since months and years have no one length",
                     duration);
    }
    total += *term;
    if (total / tick >= std::numeric_limits<std::int64_t>::max())
      engine::refuse("window", "'{}' is too long to be counted in '{}'", duration, unit);
  } while (!rest.empty());
  return static_cast<std::int64_t>((total + tick - 1) / tick);
}

}  // namespace scanjit
