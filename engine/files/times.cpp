// Reads a time field by field. The calendar is the standard library's.
#include "engine/files/times.hpp"

#include <chrono>

#include "engine/files/cursor.hpp"

namespace scanjit::files {
namespace {

using enum Tick;

constexpr std::string_view kMonths[] = {"january",   "february", "march",    "april",
                                        "may",       "june",     "july",     "august",
                                        "september", "october",  "november", "december"};
constexpr std::string_view kWeekdays[] = {"monday", "tuesday",  "wednesday", "thursday",
                                          "friday", "saturday", "sunday"};

/// One of a date's three.
struct Part {
  int value = 1;
  std::size_t digits = 1;  ///< None for a month's name.
};

Part read_part(Cursor& text) {
  if (const int month = text.take_name(kMonths)) {
    if (month == 9) text.accept("tT");
    return {month, 0};
  }
  const std::size_t digits = text.digits_ahead();
  text.require(digits != 3);
  const auto value = static_cast<int>(text.number(1, 4));
  for (const std::string_view ordinal : {"st", "nd", "rd", "th"}) text.accept_word(ordinal);
  return {value, digits};
}

struct Date {
  Part year, month, day{};
};

Date read_parts(Cursor& text, DateOrder order, Time& time) {
  const Part a = read_part(text);
  const char separator = text.take("-/. ");
  text.accept(" ");
  const Part b = read_part(text);
  const bool named = a.digits == 0 || b.digits == 0;
  text.require(separator != 0 && (named || separator != ' '));
  if (!text.accept(named ? "-/., " : std::string_view(&separator, 1))) {
    // A month, unless it is a number such as 2024.03.
    text.require(named || (separator != '.' && a.digits + b.digits == 6));
    text.require(a.digits == 4 || b.digits == 4);
    return a.digits == 4 ? Date{a, b} : Date{b, a};
  }
  text.accept(" ");
  const Part c = read_part(text);
  if (a.digits == 4) return {a, b, c};
  if (a.digits == 0) return {c, a, b};
  if (named && c.digits == 4) return {c, b, a};
  time.ordered = true;
  if (order == DateOrder::YearFirst) return {a, b, c};
  return order == DateOrder::DayFirst || named ? Date{c, b, a} : Date{c, a, b};
}

Nanoseconds read_date(Cursor& text, DateOrder order, Time& time) {
  if (text.take_name(kWeekdays) > 0) {
    text.accept(",");
    text.accept(" ");
  }
  auto [year, month, day] = read_parts(text, order, time);
  time.short_year = year.digits == 2;
  if (time.short_year) year.value += year.value < 69 ? 2000 : 1900;
  const auto date = std::chrono::year(year.value) / month.value / day.value;
  text.require(year.digits >= 2 && month.digits <= 2 && day.digits > 0 && day.digits <= 2 &&
               date.ok());
  return Nanoseconds{std::chrono::sys_days(date).time_since_epoch().count()} * length_of(Day);
}

/// Hours and minutes, perhaps seconds, and perhaps AM or PM.
Nanoseconds read_clock(Cursor& text, std::int64_t most_hours) {
  std::int64_t hours = text.number(1, 12);
  text.require(hours <= most_hours && text.accept(":"));
  Nanoseconds time = text.field(59, Minute);
  if (text.accept(":")) {
    time += text.field(60, Second);
    time += text.fraction();
  }
  if (!text.accept(" ")) text.accept_word("\u202F");
  if (const bool after_noon = text.accept_word("pm"); after_noon || text.accept_word("am")) {
    text.require(hours >= 1 && hours <= 12);
    hours = (hours % 12) + (after_noon ? 12 : 0);
    text.accept(" ");
  }
  return time + (Nanoseconds{hours} * length_of(Hour));
}

std::optional<Time> parse_instant(Cursor text, DateOrder order) {
  Time time;
  time.nanoseconds = read_date(text, order, time);
  text.accept(",");
  time.colons = text.accept("Tt ");
  if (time.colons) {
    time.nanoseconds += read_clock(text, 24);
    time.zoned = text.accept("Zz") || text.accept_word("utc") || text.accept_word("gmt");
    if (const char sign = text.take("+-")) {
      Nanoseconds offset = text.field(23, Hour);
      if (text.accept(":") || !text.done()) offset += text.field(59, Minute);
      time.nanoseconds += sign == '-' ? offset : -offset;
      time.zoned = true;
    }
  }
  return text.succeeded() ? std::optional(time) : std::nullopt;
}

/// What follows the `P` of ISO 8601. Months and years have no one length.
Nanoseconds read_period(Cursor& text) {
  Nanoseconds total = 0;
  const auto add = [&](char letter, Tick tick) {
    if (text.digits_ahead() == 0) return;
    Cursor ahead = text;
    const Nanoseconds whole = Nanoseconds{ahead.number(1, 18)} * length_of(tick);
    const Nanoseconds part = tick == Second ? ahead.fraction() : 0;
    if (!ahead.accept({&letter, 1})) return;
    total += whole + part;
    text = ahead;
  };
  text.require(!text.done());
  add('W', Week);
  add('D', Day);
  if (!text.accept("T")) return total;
  text.require(!text.done());
  add('H', Hour);
  add('M', Minute);
  add('S', Second);
  return total;
}

std::optional<Time> parse_duration(Cursor text) {
  constexpr std::int64_t kAny = std::numeric_limits<std::int64_t>::max();
  const auto sign = [&] { return text.take("+-") == '-' ? -1 : 1; };
  const int first_sign = sign();
  Time time{.duration = true};
  Cursor ahead = text;
  const std::int64_t days = ahead.number(1, 12);
  if (text.accept("P")) {
    time.nanoseconds = first_sign * read_period(text);
  } else if (ahead.accept_word(" days") || ahead.accept_word(" day")) {
    // As in Python and pandas, where `-1 days +23:00:00` is an hour back.
    text = ahead;
    time.nanoseconds = Nanoseconds{first_sign} * days * length_of(Day);
    text.accept(",");
    if (text.accept(" ")) {
      const int second_sign = sign();
      time.nanoseconds += second_sign * read_clock(text, 23);
    }
  } else {
    time.colons = true;
    time.nanoseconds = first_sign * read_clock(text, kAny);
  }
  return text.succeeded() ? std::optional(time) : std::nullopt;
}

}  // namespace

std::optional<Time> parse_time(std::string_view text, DateOrder order) {
  const Cursor cursor(trim(text));
  const std::optional<Time> instant = parse_instant(cursor, order);
  return instant ? instant : parse_duration(cursor);
}

bool is_time(std::string_view text) {
  using enum DateOrder;
  return parse_time(text, DayFirst) || parse_time(text, MonthFirst) || parse_time(text, YearFirst);
}

}  // namespace scanjit::files
