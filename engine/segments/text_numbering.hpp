// Numbers texts by first appearance.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <memory_resource>
#include <span>
#include <string_view>
#include <vector>

#include "engine/segments/numbering.hpp"

namespace scanjit::engine {

class TextNumbering {
 public:
  std::int64_t operator()(std::string_view text) {
    if (text.size() < 8) return number(word_of(text), text);
    // Two texts with one hash part ways by moving on to the next.
    for (std::uint64_t hash = hash_of(text);; ++hash) {
      const std::int64_t found = number(hash | kHashed, text);
      if (texts_[found] == text) return found;
    }
  }

  /// By number.
  [[nodiscard]] std::span<const std::string_view> texts() const { return texts_; }

  /// Up to 7 bytes under their count, which no other text has. The loads may overlap.
  static std::uint64_t word_of(std::string_view text) {
    const std::uint64_t size = text.size();
    const auto four = [&](std::size_t at) { return load<std::uint32_t>(text, at) << 8 * at; };
    const auto one = [&](std::size_t at) { return load<std::uint8_t>(text, at) << 8 * at; };
    if (size >= 4) return size << 56 | four(0) | four(size - 4);
    return size == 0 ? 0 : size << 56 | one(0) | one(size / 2) | one(size - 1);
  }

 private:
  static constexpr std::uint64_t kHashed = std::uint64_t{1} << 63;

  template <class Bits>
  static std::uint64_t load(std::string_view text, std::size_t at) {
    Bits bits = 0;
    std::memcpy(&bits, text.data() + at, sizeof bits);
    return bits;
  }

  static std::uint64_t hash_of(std::string_view text) {
    std::uint64_t hash = text.size();
    for (std::size_t at = 0; at + 8 < text.size(); at += 8)
      hash = std::rotl(scramble(hash ^ load<std::uint64_t>(text, at)), 32);
    return std::rotl(scramble(hash ^ load<std::uint64_t>(text, text.size() - 8)), 32);
  }

  std::int64_t number(std::uint64_t key, std::string_view text) {
    const std::int64_t found = numbers_(key);
    if (found == std::ssize(texts_)) {
      auto* copy = static_cast<char*>(memory_.allocate(text.size(), 1));
      texts_.emplace_back(copy, text.copy(copy, text.size()));
    }
    return found;
  }

  Numbering numbers_;
  /// Copies lie close together, where each first appearance would be in a cache line of its own.
  std::pmr::monotonic_buffer_resource memory_;
  std::vector<std::string_view> texts_;
};

}  // namespace scanjit::engine
