// Reads a time field by field. The calendar is the standard library's.
#include "engine/files/times.hpp"

#include <chrono>

#include "engine/files/numbers.hpp"

namespace scanjit::files {
namespace {

class TimeReader {
 public:
  explicit TimeReader(std::string_view text) : rest_(trim(text)) {}

  std::optional<Time> read() {
    Time time{.seconds = date()};
    if (accept("Tt ")) {
      time.seconds += 3600 * digits(2, 24);
      valid_ &= accept(":");
      time.seconds += 60 * digits(2, 59);
      if (accept(":")) {
        time.seconds += digits(2, 60);
        if (accept(".,")) time.nanoseconds = fraction();
      }
      accept(" ");
      const bool west = rest_.starts_with('-');
      const bool offset = accept("+-");
      time.zoned = offset || accept("Zz");
      if (offset) time.seconds += west ? zone() : -zone();
    }
    if (!valid_ || !rest_.empty()) return std::nullopt;
    return time;
  }

 private:
  [[nodiscard]] bool at_digit() const {
    return !rest_.empty() && rest_.front() >= '0' && rest_.front() <= '9';
  }

  bool accept(std::string_view any_of) {
    if (rest_.empty() || any_of.find(rest_.front()) == std::string_view::npos) return false;
    rest_.remove_prefix(1);
    return true;
  }

  int digits(int count, int most) {
    int value = 0;
    for (; count > 0 && at_digit(); --count, rest_.remove_prefix(1)) {
      value = (10 * value) + (rest_.front() - '0');
    }
    valid_ &= count == 0 && value <= most;
    return value;
  }

  std::int64_t date() {
    const std::chrono::year year(digits(4, 9999));
    valid_ &= accept("-");
    const int month = digits(2, 12);
    const std::chrono::year_month_day day = year / month / (accept("-") ? digits(2, 31) : 1);
    valid_ &= day.ok();
    return std::chrono::sys_seconds(std::chrono::sys_days(day)).time_since_epoch().count();
  }

  std::int64_t fraction() {
    std::int64_t nanoseconds = 0;
    valid_ &= at_digit();
    for (std::int64_t weight = 100'000'000; weight > 0 && at_digit(); weight /= 10) {
      nanoseconds += weight * digits(1, 9);
    }
    return nanoseconds;
  }

  int zone() {
    const int hours = digits(2, 23);
    return (3600 * hours) + (accept(":") || at_digit() ? 60 * digits(2, 59) : 0);
  }

  std::string_view rest_;
  bool valid_ = true;
};

}  // namespace

std::optional<Time> parse_time(std::string_view text) { return TimeReader(text).read(); }

}  // namespace scanjit::files
