// Quotes and counts for messages.
#include "engine/cli/wording.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace scanjit::cli {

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

std::string count_of(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace scanjit::cli
