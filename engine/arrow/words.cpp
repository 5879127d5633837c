// Text as one 64-bit word for each row, which is all that grouping needs. Short text is its own
// word, so this pass hashes nothing, and the run then numbers the words on all its threads.
#include "engine/arrow/bytes.hpp"
#include "engine/core/bitmap.hpp"
#include "engine/segments/text_numbering.hpp"
#include "runtime/host/pages.hpp"

namespace scanjit::engine::arrow {
namespace {

// A short text has its size in the top byte, so it can be neither of these.
constexpr std::uint64_t kLong = std::uint64_t{1} << 63;
constexpr std::uint64_t kNull = ~std::uint64_t{0};

/// `text_at` gives a place's text, and `end_of` where a chunk's memory for short texts ends.
template <class TextAt, class EndOf>
void write_words(const Chunks& column, Validity validity, TextAt text_at, EndOf end_of,
                 std::uint64_t* words) {
  TextNumbering long_texts;
  for (std::size_t row = 0; const Chunk& whole : column.chunks) {
    const Chunk chunk = whole;  // A copy, which the stores cannot alias.
    const auto end = reinterpret_cast<std::uintptr_t>(end_of(chunk));
    for (std::size_t at = chunk.first; at < chunk.first + chunk.size; ++at, ++row) {
      if (!is_valid(validity, row)) {
        words[row] = kNull;
        continue;
      }
      const std::string_view text = text_at(chunk, at);
      const std::uint64_t size = text.size();
      if (size >= 8) {
        words[row] = kLong | long_texts(text);
      } else if (size > 0 && reinterpret_cast<std::uintptr_t>(text.data()) + 8 <= end) {
        // One load and a mask take no branch on the size, which would be hard to predict.
        // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the test above bounds it.
        words[row] = size << 56 | (load<std::uint64_t>(text.data(), 0) & ~(kNull << 8 * size));
      } else {
        words[row] = TextNumbering::word_of(text);
      }
    }
  }
}

template <class Offset>
void write_words(const Chunks& column, Validity validity, std::uint64_t* words) {
  write_words(
      column, validity,
      [](const Chunk& chunk, std::size_t at) { return between_offsets<Offset>(chunk, at); },
      [](const Chunk& chunk) {
        return chunk.buffer(2) + load<Offset>(chunk.buffer(1), chunk.first + chunk.size);
      },
      words);
}

}  // namespace

Cells read_words(const Chunks& column, Layout layout, Validity validity) {
  const Array memory(Type::UInt64, column.size);
  runtime::host::prefer_huge_pages(static_cast<char*>(memory.data()), 8 * column.size);
  auto* words = static_cast<std::uint64_t*>(memory.data());
  if (layout == Layout::Offsets32) write_words<std::int32_t>(column, validity, words);
  if (layout == Layout::Offsets64) write_words<std::int64_t>(column, validity, words);
  if (layout == Layout::Views) {
    write_words(
        column, validity, [](const Chunk& chunk, std::size_t at) { return in_view(chunk, at); },
        [](const Chunk& chunk) { return chunk.buffer(1) + 16 * (chunk.first + chunk.size); },
        words);
  }
  return {.values = Column(memory), .memory = {memory}};
}

}  // namespace scanjit::engine::arrow
