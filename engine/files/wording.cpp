// Quotes and counts for messages.
#include "engine/files/wording.hpp"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <utility>
#include <vector>

#include <fmt/core.h>

namespace scanjit::files {
namespace {

/// Levenshtein's, ignoring case.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const unsigned char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const bool same = std::tolower(letter) == std::tolower(static_cast<unsigned char>(to[i - 1]));
      const std::size_t best = std::min({row[i] + 1, row[i - 1] + 1, diagonal + (same ? 0 : 1)});
      diagonal = std::exchange(row[i], best);
    }
  }
  return row.back();
}

}  // namespace

std::string quote(std::string_view text) {
  constexpr std::size_t kLongest = 60;
  std::string result = "'";
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    const bool continues_character = (byte & 0xC0) == 0x80;
    if (result.size() > kLongest + (continues_character ? 3 : 0)) return result + "...'";
    result += byte < ' ' || byte == 0x7F ? fmt::format("\\x{:02x}", byte) : std::string(1, c);
  }
  return result + "'";
}

std::string quote_all(std::span<const std::string> names) {
  constexpr std::size_t kMost = 20;
  if (names.empty()) return "none";
  std::string result;
  for (const std::string& name : names.first(std::min(names.size(), kMost))) {
    result += (result.empty() ? "" : ", ") + quote(name);
  }
  if (names.size() > kMost) result += fmt::format(" and {} more", names.size() - kMost);
  return result;
}

std::string nearest(std::string_view name, std::span<const std::string> known) {
  const auto distance = [&](const std::string& other) { return edit_distance(name, other); };
  const auto best = std::ranges::min_element(known, {}, distance);
  return best != known.end() && distance(*best) <= (name.size() + 1) / 3 ? *best : "";
}

std::string alternatives(std::string_view name, std::span<const std::string> known) {
  const std::string meant = nearest(name, known);
  return meant.empty() ? fmt::format("it has {}.", quote_all(known))
                       : fmt::format("did you mean {}?", quote(meant));
}

std::string count_of(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace scanjit::files
