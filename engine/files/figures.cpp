// Strips a number of its sign and its unit, and of the marks between its thousands.
#include "engine/files/figures.hpp"

#include <algorithm>
#include <span>

#include "engine/files/numbers.hpp"

namespace scanjit::files {
namespace {

using Words = std::span<const std::string_view>;

constexpr std::string_view kDigits = "0123456789";
constexpr std::string_view kMinus[] = {"-", "\u2212"};
constexpr std::string_view kGroupMarks[] = {",",      ".",      " ",      "'",
                                            "\u2019", "\u00A0", "\u202F", "\u2009"};
/// One that ends with another comes before it.
constexpr std::string_view kUnits[] = {
    "%",   "US$", "HK$", "NZ$", "CA$", "A$",  "C$",  "R$",  "S$",  "$",   "€",
    "£",   "¥",   "￥",  "₹",   "₩",   "₽",   "₺",   "₪",   "₫",   "₴",   "₦",
    "₱",   "฿",   "₿",   "kr",  "zł",  "Kč",  "USD", "EUR", "GBP", "JPY", "CHF",
    "CAD", "AUD", "CNY", "INR", "SEK", "NOK", "DKK", "PLN", "BRL"};

/// Whichever of `words` the text starts with, taken off it.
std::string_view take_front(std::string_view& text, Words words) {
  const auto word = std::ranges::find_if(words, [&](auto each) { return text.starts_with(each); });
  if (word == words.end()) return {};
  text.remove_prefix(word->size());
  return *word;
}

std::string_view take_back(std::string_view& text, Words words) {
  const auto word = std::ranges::find_if(words, [&](auto each) { return text.ends_with(each); });
  if (word == words.end()) return {};
  text.remove_suffix(word->size());
  return *word;
}

bool all_digits(std::string_view text) {
  return text.find_first_not_of(kDigits) == std::string_view::npos;
}

/// The digits of `1,234,567`, or of `12,34,567` as India groups them.
std::optional<std::string> ungrouped(std::string_view text) {
  std::string digits(text.substr(0, text.find_first_not_of(kDigits)));
  const std::size_t first = digits.size();
  text.remove_prefix(first);
  if (text.empty()) return digits;
  if (first == 0 || first > 3 || digits.front() == '0') return std::nullopt;
  const std::string_view mark = take_front(text, kGroupMarks);
  const std::size_t width = first < 3 && text.find(mark) == 2 ? 2 : 3;
  while (!mark.empty() && text.size() > 3 && text.substr(width).starts_with(mark)) {
    digits += text.substr(0, width);
    text.remove_prefix(width + mark.size());
  }
  digits += text;
  return !mark.empty() && text.size() == 3 && all_digits(digits) ? std::optional(digits)
                                                                 : std::nullopt;
}

}  // namespace

std::optional<std::string> Figure::plain(char decimal) const {
  const std::string_view mantissa = digits.substr(0, digits.find_first_of("eE"));
  const std::string_view exponent = digits.substr(mantissa.size());
  const std::string_view whole = mantissa.substr(0, mantissa.find(decimal));
  const std::string_view fraction = mantissa.substr(std::min(whole.size() + 1, mantissa.size()));
  const std::optional<std::string> bare = ungrouped(whole);
  if (!bare || !all_digits(fraction) || (whole.empty() && fraction.empty())) return std::nullopt;
  if (!exponent.empty() &&
      (*bare != whole || is_percent() || !parse_number<double>("0" + std::string(exponent))))
    return std::nullopt;
  std::string text = (negative ? "-" : "") + *bare;
  if (!fraction.empty()) (text += '.') += fraction;
  return text += is_percent() ? "e-2" : exponent;  // Dividing by 100 would round twice.
}

std::optional<Figure> split_figure(std::string_view cell) {
  Figure figure;
  int signs = 0;
  // A unit may stand inside the sign or outside it.
  const auto take_unit = [&] {
    cell = trim(cell);
    if (figure.unit.empty()) figure.unit = take_front(cell, kUnits);
    if (figure.unit.empty()) figure.unit = take_back(cell, kUnits);
    cell = trim(cell);
  };
  const auto take_sign = [&] {
    if (cell.starts_with('(') && cell.ends_with(')')) {
      cell = cell.substr(1, cell.size() - 2);
    } else if (cell.starts_with('+')) {
      cell.remove_prefix(1);
      return void(++signs);
    } else if (take_front(cell, kMinus).empty() && take_back(cell, kMinus).empty()) {
      return;
    }
    figure.negative = true;
    ++signs;
  };
  take_unit();
  take_sign();
  take_unit();
  take_sign();
  figure.digits = trim(cell);
  if (signs > 1 || figure.digits.find_first_of("0123456789.,") != 0) return std::nullopt;
  return figure;
}

bool has_decimal_comma(std::string_view cell) {
  if (cell.find(',') == std::string_view::npos) return false;
  const std::optional<Figure> figure = split_figure(cell);
  return figure && figure->plain(',');
}

}  // namespace scanjit::files
