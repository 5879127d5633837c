// Reads numbers. `std::from_chars` does the work; this adds the spellings that other programs use.
#include "engine/files/numbers.hpp"

#include <algorithm>
#include <cctype>

#include <fmt/core.h>

#include "engine/files/wording.hpp"

namespace scanjit::files {
namespace {

std::string_view without_plus(std::string_view text) {
  return text.starts_with('+') && !text.starts_with("+-") ? text.substr(1) : text;
}

template <class T>
std::errc read_all(std::string_view text, T& value) {
  const char* const first = text.data();
  const auto [end, error] = std::from_chars(first, first + text.size(), value);
  return end == first + text.size() ? error : std::errc::invalid_argument;
}

template <class T>
std::optional<T> read_plain(std::string_view text) {
  T value{};
  if (read_all(without_plus(text), value) != std::errc{}) return std::nullopt;
  return value;
}

/// `1.5e3` as `1500`. Moving the point in the text is exact, where a double stops at 2^53.
std::optional<std::string> as_plain_integer(std::string_view text) {
  if (!std::isfinite(read_plain<double>(text).value_or(NAN))) return std::nullopt;
  const std::size_t mark = std::min(text.find_first_of("eE"), text.size());
  const std::optional<int> exponent =
      mark == text.size() ? 0 : read_plain<int>(text.substr(mark + 1));
  if (!exponent) return std::nullopt;

  std::string digits(text.substr(0, mark));
  std::int64_t zeros = *exponent;
  if (const std::size_t point = digits.find('.'); point != std::string::npos) {
    digits.erase(point, 1);
    zeros -= static_cast<std::int64_t>(digits.size() - point);
  }
  if (digits.find_first_of("123456789") == std::string::npos) return "0";
  for (; zeros < 0 && digits.back() == '0'; ++zeros) digits.pop_back();
  if (zeros < 0) return std::nullopt;
  return digits.append(static_cast<std::size_t>(zeros), '0');  // A finite double has few.
}

bool spells(std::string_view text, std::string_view lower_case) {
  return std::ranges::equal(text, lower_case,
                            [](unsigned char a, char b) { return std::tolower(a) == b; });
}

template <class T>
std::optional<Scalar> read(std::string_view text) {
  if constexpr (std::is_same_v<T, bool>) {
    if (spells(text, "true")) return Scalar(true);
    if (spells(text, "false")) return Scalar(false);
    const std::optional<Scalar> number = read<int>(text);
    return number ? number->to(Type::Bool) : std::nullopt;
  } else {
    std::optional<T> value = read_plain<T>(text);
    if (!value && std::is_integral_v<T>) value = read_plain<T>(as_plain_integer(text).value_or(""));
    return value;
  }
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view kNoBreak = "\xC2\xA0";
  while (true) {
    if (text.starts_with(' ') || text.starts_with('\t')) {
      text.remove_prefix(1);
    } else if (text.ends_with(' ') || text.ends_with('\t')) {
      text.remove_suffix(1);
    } else if (text.starts_with(kNoBreak)) {
      text.remove_prefix(kNoBreak.size());
    } else if (text.ends_with(kNoBreak)) {
      text.remove_suffix(kNoBreak.size());
    } else {
      return text;
    }
  }
}

bool is_missing(std::string_view text) {
  constexpr std::string_view kSpellings[] = {"",     "na",   "n/a",  "#n/a",
                                             "<na>", "null", "none", "nat"};
  return std::ranges::any_of(kSpellings, [&](auto word) { return spells(trim(text), word); });
}

std::optional<Scalar> parse_scalar(std::string_view text, Type type) {
  if (is_half(type)) {
    const std::optional<Scalar> wide = read<double>(trim(text));
    const std::optional<Scalar> half = wide ? wide->to(type) : std::nullopt;
    return half && half->as<double>() == 0 && wide->as<double>() != 0 ? std::nullopt : half;
  }
  return with_type(type, [&]<class T>(std::type_identity<T>) { return read<T>(trim(text)); });
}

std::string why_unreadable(std::string_view text, Type type) {
  if (type == Type::Bool) return fmt::format("{} is not true, false, 0 or 1", quote(text));
  double number = 0;
  if (read_all(without_plus(trim(text)), number) == std::errc::invalid_argument) {
    return fmt::format("{} is not a number", quote(text));
  }
  return fmt::format("{} does not fit in {}", quote(text), to_string(type));
}

}  // namespace scanjit::files
