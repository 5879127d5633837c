// A key in twelve bytes. Keys compare as their text, so that a CSV file's can meet an array's.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/segments/keys.hpp"
#include "scanjit/keys.hpp"

namespace scanjit::engine {

/// What stands for a null, also in a saved state.
inline constexpr std::string_view kNullKey = "\\N";

/// The integer that the text spells, or the text itself if it is short, or else its hash.
struct KeyCode {
  /// The top byte of `high` is the length of a short text, or one of the other three.
  static constexpr std::uint32_t kMostBytes = 11;
  static constexpr std::uint32_t kInteger = 12 << 24;
  static constexpr std::uint32_t kLong = 13 << 24;
  static constexpr std::uint32_t kFree = 14 << 24;

  std::uint64_t low;
  std::uint32_t high;

  static KeyCode of(std::string_view text);
  static KeyCode free(std::uint64_t next) { return {next, kFree}; }

  [[nodiscard]] bool is_long() const { return high == kLong; }
  [[nodiscard]] bool is_free() const { return high == kFree; }
  [[nodiscard]] std::uint64_t hash() const { return scramble(low + high * 0xd6e8'feb8'6659'fd93); }
  /// Of a code that is not long.
  [[nodiscard]] std::string text() const;
};

/// The codes of some consecutive rows: enough for their cache misses to overlap.
class KeyBlock {
 public:
  static constexpr std::size_t kRows = 256;

  void read(const KeyColumns& keys, std::size_t first, std::size_t rows);

  [[nodiscard]] KeyCode code(std::size_t i) const { return codes_[i]; }
  /// Empty unless the code is long.
  [[nodiscard]] std::string_view text(std::size_t i) const {
    return codes_[i].is_long() ? texts_[i] : "";
  }

 private:
  std::array<KeyCode, kRows> codes_;
  std::array<std::string_view, kRows> texts_;
  std::string spelled_;
};

/// The shortest text of 100000.0 is `1e+05`, and saved states hold that. This is a row's key with
/// each such number spelt as the other kind of column would have it, if it has one.
std::optional<std::string> respelled_key(const KeyColumns& keys, std::size_t row);

/// Undoes the joining of several columns' texts.
std::vector<std::string> split_key(std::string_view text, std::size_t columns);

}  // namespace scanjit::engine
