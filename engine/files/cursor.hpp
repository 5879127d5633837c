// Takes the words and numbers of a time off the front of its text.
#pragma once

#include <algorithm>
#include <span>
#include <string_view>

#include "engine/files/clock.hpp"

namespace scanjit::files {

/// It goes on after what it did not expect, so that only the end has to be checked.
class Cursor {
 public:
  explicit Cursor(std::string_view text) : rest_(text) {}

  void require(bool holds) { valid_ &= holds; }
  /// Whether all was taken, and as required.
  [[nodiscard]] bool succeeded() const { return valid_ && rest_.empty(); }
  [[nodiscard]] bool done() const { return rest_.empty(); }

  [[nodiscard]] std::size_t digits_ahead() const {
    return std::ranges::find_if(rest_, [](char c) { return c < '0' || c > '9'; }) - rest_.begin();
  }

  /// The character, or else 0.
  char take(std::string_view any_of) {
    if (rest_.empty() || std::ranges::count(any_of, rest_.front()) == 0) return 0;
    const char taken = rest_.front();
    rest_.remove_prefix(1);
    return taken;
  }
  bool accept(std::string_view any_of) { return take(any_of) != 0; }

  /// In any case.
  bool accept_word(std::string_view word) {
    const auto same = [](char a, char b) { return (a >= 'A' && a <= 'Z' ? a | ' ' : a) == b; };
    if (!std::ranges::equal(rest_.substr(0, word.size()), word, same)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  /// Which of `names` comes next, whole or by its first three letters, from 1. 0 if none does.
  int take_name(std::span<const std::string_view> names) {
    if (digits_ahead() > 0) return 0;
    const auto name = std::ranges::find_if(names, [&](std::string_view each) {
      return accept_word(each) || accept_word(each.substr(0, 3));
    });
    return name == names.end() ? 0 : static_cast<int>(name - names.begin()) + 1;
  }

  /// Of `least` to `most` digits.
  std::int64_t number(std::size_t least, std::size_t most) {
    const std::size_t digits = std::min(digits_ahead(), most);
    require(digits >= least);
    std::int64_t value = 0;
    for (const char digit : rest_.substr(0, digits)) value = (10 * value) + (digit - '0');
    rest_.remove_prefix(digits);
    return value;
  }

  /// Two digits, up to `most`, as a number of `tick`.
  Nanoseconds field(int most, Tick tick) {
    const std::int64_t value = number(2, 2);
    require(value <= most);
    return Nanoseconds{value} * length_of(tick);
  }

  /// Of a second, if there is one.
  Nanoseconds fraction() {
    if (!accept(".,")) return 0;
    std::size_t digits = digits_ahead();
    std::int64_t value = number(1, 9);
    for (; digits < 9; ++digits) value *= 10;
    return value;
  }

 private:
  std::string_view rest_;
  bool valid_ = true;
};

}  // namespace scanjit::files
