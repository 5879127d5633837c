// A column as Arrow holds it, in chunks, and the same in the one piece that a run takes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "engine/arrow/format.hpp"
#include "scanjit/arrow.hpp"

namespace scanjit::engine::arrow {

struct Chunk {
  const ArrowArray* array = nullptr;
  std::size_t first = 0;  ///< In the array's buffers, so with its own offset and its parent's.
  std::size_t size = 0;
  Validity parent{};  ///< Of the struct that it is a child of.

  [[nodiscard]] Validity validity() const {
    const void* bits = array->null_count == 0 ? nullptr : array->buffers[0];
    return {static_cast<const std::uint8_t*>(bits), first};
  }
  [[nodiscard]] const char* buffer(std::size_t index) const {
    return static_cast<const char*>(array->buffers[index]);
  }
};

struct Chunks {
  const ArrowSchema* schema = nullptr;
  std::vector<Chunk> chunks{};  ///< None is empty.
  std::size_t size = 0;

  /// Adds `rows` of `array` from its row `skipped`, once it has checked that it has them.
  void append(const ArrowArray* array, std::int64_t skipped, std::int64_t rows,
              Validity parent = {});
};

/// Numbers, or bytes that sort as the values do.
struct Cells {
  std::variant<Column, TextColumn> values{};
  Validity validity{};  ///< It has no bits if there is no null.
  std::size_t nulls = 0;
  std::vector<Array> memory{};  ///< What had to be copied.

  [[nodiscard]] KeyColumn key(std::string label) const {
    return {values, std::move(label), validity.bits, validity.offset};
  }
};

/// Refuses a type that is neither numbers nor bytes, and chunks that lack that type's buffers.
Cells read(const Chunks& column, std::string_view label);
/// As `read`, for the layouts of text, bytes and decimals.
TextColumn read_bytes(const Chunks& column, const Format& format, std::vector<Array>& memory);
/// For `KeyUse::Groups`, of text that `read` has checked, and has found that validity for.
Cells read_words(const Chunks& column, Layout layout, Validity validity);
/// Between a decimal as Arrow stores it, and with its highest byte first and its sign flipped.
void flip_decimal(char* value, std::size_t width, bool to_arrow);

inline constexpr std::int64_t kNoRow = -1;
/// The cells at an array of Int64 rows, in which `kNoRow` gives a null.
Cells take(const Cells& cells, const Array& rows);

/// A dictionary column's values; and numbers that are equal, or also sort, as those are.
Cells decode_dictionary(const Chunks& column, std::string_view label);
Cells number_dictionary(const Chunks& column, KeyUse use, std::string_view label);

/// What an `ArrowColumn` holds. Each form of its cells is made when it is first asked for.
struct Import {
  std::shared_ptr<const void> owner;
  Chunks column;
  std::string name;
  std::string format_text;
  Format format;

  std::mutex mutex{};
  std::optional<Cells> values{};
  std::optional<Cells> groups{};
  std::optional<Cells> order{};

  const Cells& cells(KeyUse use, std::string_view label);
};

}  // namespace scanjit::engine::arrow
