// Finds a batch's keys in a saved state that has them in another spelling, as `True` for `true`.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>

#include "engine/files/table.hpp"

namespace scanjit::files {

/// How a stream saves a key that is null, and one that is empty text. The command cannot tell the
/// two apart, so its empty cell stands for either.
inline constexpr std::string_view kSavedNull = "\\N";
inline constexpr std::string_view kSavedEmpty = "\\E";

/// A key that starts afresh, although it may be a saved one.
struct Doubt {
  std::string key;  ///< These two are quoted.
  std::string saved;
  bool is_text = false;   ///< Whether the batch has it as text, where the two differ.
  bool is_empty = false;  ///< Whether it is an empty cell, which several saved keys answer to.
};

/// A key's place is its row in the saved state, counted from 1.
class Spellings {
 public:
  /// Whose batches it is to match. The command's may have any number as text, and no nulls.
  enum class Reader : std::uint8_t { Stream, Command };

  Spellings() = default;
  Spellings(const KeyColumns& saved, Reader reader);

  /// Whether no key has another spelling.
  [[nodiscard]] bool empty() const { return saved_.empty(); }
  [[nodiscard]] bool has_empty_cell(std::size_t column) const {
    return column < columns_.size() && columns_[column].has_empty_cell;
  }

  /// `places` has each row's place, or 0 if no key is spelt so. This fills in those that can only
  /// be one saved key, which the batch has in no other spelling. `keys` are in host memory.
  std::optional<Doubt> match(const KeyColumns& keys, std::span<std::uint32_t> places) const;

  /// For a key that has been erased.
  void forget(std::uint32_t place) noexcept {
    if (place < is_forgotten_.size()) is_forgotten_[place] = true;
  }

 private:
  struct Saved {
    Names cells;
    std::uint32_t place;
  };

  /// What all of a column's cells are, apart from nulls.
  struct Contents {
    bool are_bools = true;
    bool are_times = true;
    bool are_numbers = true;  ///< Or bools.
    bool has_values = false;
    bool has_empty_cell = false;
  };

  enum class Likeness : std::uint8_t { Other, UnclearText, Unclear, Same };

  [[nodiscard]] Likeness compare(std::size_t column, std::string_view saved, std::string_view cell,
                                 bool is_text) const;
  [[nodiscard]] Likeness compare(const Names& saved, const Names& cells,
                                 const KeyColumns& keys) const;

  Reader reader_ = Reader::Stream;
  std::vector<Contents> columns_;
  std::unordered_multimap<std::string, Saved> saved_;  ///< By what they mean.
  std::vector<bool> is_forgotten_;                     ///< By place.
};

}  // namespace scanjit::files
