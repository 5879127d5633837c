// Writes times and durations. The calendar is the standard library's.
#include "engine/files/clock.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <utility>

#include <fmt/format.h>

namespace scanjit::files {
namespace {

using enum Tick;

constexpr std::array<std::string_view, 10> kNames = {"Y", "M", "W",  "D",  "h",
                                                     "m", "s", "ms", "us", "ns"};

/// The quotient, rounded down, and a remainder that is never negative.
std::pair<Nanoseconds, std::int64_t> divide(Nanoseconds value, std::int64_t by) {
  const auto rest = static_cast<std::int64_t>(value % by);
  return {(value / by) - (rest < 0 ? 1 : 0), rest < 0 ? rest + by : rest};
}

char* write_year(char* at, Nanoseconds year) { return fmt::format_to(at, "{:04}", year); }

char* write_date(char* at, Nanoseconds days) {
  // The calendar repeats every 400 years, and the standard's years have only 16 bits.
  const auto [cycles, day] = divide(days, 146'097);
  const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(day))};
  return fmt::format_to(write_year(at, (400 * cycles) + static_cast<int>(date.year())),
                        "-{:02}-{:02}", static_cast<unsigned>(date.month()),
                        static_cast<unsigned>(date.day()));
}

char* write_fraction(char* at, Nanoseconds time, Tick least) {
  if (least <= Second) return at;
  const int digits = 3 * (static_cast<int>(least) - static_cast<int>(Second));
  return fmt::format_to(at, ".{:0{}}", time % length_of(Second) / length_of(least), digits);
}

char* write_with_colons(char* at, Nanoseconds time, Tick least) {
  at = fmt::format_to(at, "{:02}:{:02}", time / length_of(Hour), time / length_of(Minute) % 60);
  if (least >= Second) at = fmt::format_to(at, ":{:02}", time / length_of(Second) % 60);
  return write_fraction(at, time, least);
}

/// `P1DT2H0.5S`, with no field that is zero unless all are.
char* write_period(char* at, Nanoseconds time, Tick precision) {
  *at++ = 'P';
  if (time >= length_of(Day)) at = fmt::format_to(at, "{}D", time / length_of(Day));
  if (time > 0 && precision == Day) return at;
  *at++ = 'T';
  if (const auto hours = time / length_of(Hour) % 24) at = fmt::format_to(at, "{}H", hours);
  if (const auto minutes = time / length_of(Minute) % 60) at = fmt::format_to(at, "{}M", minutes);
  if (time > 0 && precision < Second) return at;
  at = write_fraction(fmt::format_to(at, "{}", time / length_of(Second) % 60), time, precision);
  *at++ = 'S';
  return at;
}

char* write(char* at, const Clock& clock, std::int64_t count, Tick least) {
  if (clock.durations) {
    const Nanoseconds size = count < 0 ? -Nanoseconds{count} : count;
    if (count < 0) *at++ = '-';
    if (clock.tick <= Month) return fmt::format_to(at, "P{}{}", size, name_of(clock.tick));
    const Nanoseconds time = size * length_of(clock.tick);
    return clock.colons ? write_with_colons(at, time, least)
                        : write_period(at, time, clock.precision(count));
  }
  if (clock.tick == Year) return write_year(at, 1970 + Nanoseconds{count});
  if (clock.tick == Month) {
    const auto [years, month] = divide(count, 12);
    return fmt::format_to(write_year(at, 1970 + years), "-{:02}", month + 1);
  }
  const auto [days, time] = divide(Nanoseconds{count} * length_of(clock.tick), length_of(Day));
  at = write_date(at, days);
  if (least <= Day) return at;
  *at++ = 'T';
  at = write_with_colons(at, time, least);
  if (clock.zoned) *at++ = 'Z';
  return at;
}

}  // namespace

std::string_view name_of(Tick tick) { return kNames.at(static_cast<std::size_t>(tick)); }

std::optional<Tick> tick_named(std::string_view name) {
  const auto* found = std::ranges::find(kNames, name);
  if (found == kNames.end()) return std::nullopt;
  return static_cast<Tick>(found - kNames.begin());
}

std::optional<Nanoseconds> Clock::nanoseconds(std::int64_t count) const {
  if (tick > Month) return Nanoseconds{count} * length_of(tick);
  const auto [years, month] = divide(count, tick == Month ? 12 : 1);
  if (durations || years < -30'000 || years > 30'000) return std::nullopt;
  const std::chrono::sys_days day =
      std::chrono::year(1970 + static_cast<int>(years)) / static_cast<int>(month + 1) / 1;
  return Nanoseconds{day.time_since_epoch().count()} * length_of(Day);
}

Tick Clock::precision(std::int64_t count) const {
  for (const Tick longer : {Day, Hour, Minute, Second, Milli, Micro}) {
    if (longer >= tick || count % (length_of(longer) / length_of(tick)) == 0) return longer;
  }
  return Nano;
}

std::string_view Clock::text(std::int64_t count, Tick least, NumberBuffer& buffer) const {
  return {buffer.data(), write(buffer.data(), *this, count, least)};
}

}  // namespace scanjit::files
