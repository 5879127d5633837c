// Numbers texts by first appearance.
#pragma once

#include <cstdint>
#include <cstring>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "engine/segments/numbering.hpp"

namespace scanjit::engine {

/// It keeps views of the texts, not copies.
class TextNumbering {
 public:
  std::int64_t operator()(std::string_view text) {
    if (text.size() < 8) return number(word_of(text), text);
    // Two texts with one hash part ways by moving on to the next.
    for (std::uint64_t hash = std::hash<std::string_view>()(text);; ++hash) {
      const std::int64_t found = number(hash | kHashed, text);
      if (texts_[found] == text) return found;
    }
  }

  /// By number.
  [[nodiscard]] std::span<const std::string_view> texts() const { return texts_; }

 private:
  static constexpr std::uint64_t kHashed = std::uint64_t{1} << 63;

  /// The bytes of a short text under its size, which no other text has. The loads may overlap.
  static std::uint64_t word_of(std::string_view text) {
    const std::uint64_t size = text.size();
    const auto at = [&]<class Bits>(std::size_t place, Bits bits) {
      std::memcpy(&bits, text.data() + place, sizeof bits);
      return std::uint64_t{bits} << 8 * place;
    };
    if (size >= 4) return size << 56 | at(0, std::uint32_t{}) | at(size - 4, std::uint32_t{});
    constexpr std::uint8_t kByte = 0;
    return size == 0 ? 0 : size << 56 | at(0, kByte) | at(size / 2, kByte) | at(size - 1, kByte);
  }

  std::int64_t number(std::uint64_t key, std::string_view text) {
    const std::int64_t found = numbers_(key);
    if (found == std::ssize(texts_)) texts_.push_back(text);
    return found;
  }

  Numbering numbers_;
  std::vector<std::string_view> texts_;
};

}  // namespace scanjit::engine
