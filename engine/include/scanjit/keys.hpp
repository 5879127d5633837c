// Keys that `Segments` cannot take as they are: text, several columns at once, or with nulls.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "scanjit/api.hpp"
#include "scanjit/array.hpp"
#include "scanjit/column.hpp"

namespace scanjit {

/// Text in any layout. Each view must stay valid until the call that reads the column returns.
struct TextColumn {
  std::size_t size = 0;
  std::function<std::string_view(std::size_t row)> text{};
};

/// A column of keys, in host memory. Text compares byte by byte, and numbers by value, with NaN
/// equal to NaN and after all others. Nulls are equal to each other and come last, after NaN. No
/// null row's text is asked for.
struct KeyColumn {
  std::variant<Column, TextColumn> values{};
  std::string label = "the key";  ///< What errors call it.
  /// As in Arrow: row `i` is null if bit `validity_offset + i` is 0, counting from the lowest bit
  /// of each byte. With no bitmap, no row is null.
  const std::uint8_t* validity = nullptr;
  std::size_t validity_offset = 0;

  [[nodiscard]] bool is_null(std::size_t row) const {
    const std::size_t bit = validity_offset + row;
    return validity != nullptr && (validity[bit / 8] >> bit % 8 & 1) == 0;
  }
};

/// One column or more, of one length. A row's key is its values in all of them.
using KeyColumns = std::vector<KeyColumn>;

/// A UInt64 for each row, equal where the keys are: for `Segments::groups` and `Segments::runs`.
SCANJIT_API Array combine_keys(const KeyColumns& keys);
/// The same, but they also sort as the keys do, the first column counting most: for an `order`.
/// They need not be consecutive.
SCANJIT_API Array rank_keys(const KeyColumns& keys);

struct Groups {
  Array ids{};  ///< An Int64 for each row, from 0 by first appearance: for `Segments::ids`.
  std::vector<std::int64_t> first_rows{};  ///< Of each group, where its key can be read.
};

SCANJIT_API Groups find_groups(const KeyColumns& keys);
/// The first row of each run of equal keys.
SCANJIT_API std::vector<std::int64_t> find_runs(const KeyColumns& keys);

/// Numbers keys from 0 by first appearance, over any number of tables. It keeps its own copy of
/// them. Tables may differ in a column's type: a number is the same key as the text that
/// `std::to_chars` gives it, so 7, 7.0 and "7" are one key, and "007" is another. A null is the
/// same key as the text `\N`.
class SCANJIT_API KeyIndex {
 public:
  KeyIndex();
  KeyIndex(KeyIndex&&) noexcept;
  KeyIndex& operator=(KeyIndex&&) noexcept;
  ~KeyIndex();

  /// The number of each row's key. Every table has as many columns as the first. One that is
  /// refused adds nothing.
  std::vector<std::int64_t> add(const KeyColumns& keys);
  /// How many keys there are so far.
  [[nodiscard]] std::size_t size() const;

 private:
  struct Known;
  std::unique_ptr<Known> known_;
};

}  // namespace scanjit
