// Text, bytes and decimals as one `TextColumn` over all their chunks.
#include "engine/arrow/bytes.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "engine/core/convert.hpp"

namespace scanjit::engine::arrow {
namespace {

/// `bytes_at` takes a chunk, and a place in its buffers.
template <class BytesAt>
TextColumn over_chunks(const Chunks& column, BytesAt bytes_at) {
  if (column.chunks.size() == 1) {
    return {column.size, [chunk = column.chunks[0], bytes_at](std::size_t row) {
              return bytes_at(chunk, chunk.first + row);
            }};
  }
  std::vector<std::size_t> ends;
  ends.reserve(column.chunks.size());
  for (std::size_t end = 0; const Chunk& chunk : column.chunks) ends.push_back(end += chunk.size);
  return {column.size, [chunks = column.chunks, ends, bytes_at](std::size_t row) {
            const auto end = std::ranges::upper_bound(ends, row);
            const Chunk& chunk = chunks[end - ends.begin()];
            return bytes_at(chunk, chunk.first + chunk.size - (*end - row));
          }};
}

TextColumn read_decimals(const Chunks& column, std::size_t width, std::vector<Array>& memory) {
  char* const values =
      static_cast<char*>(memory.emplace_back(Type::UInt8, column.size * width).data());
  for (char* to = values; const Chunk& chunk : column.chunks) {
    std::memcpy(to, chunk.buffer(1) + chunk.first * width, chunk.size * width);
    for (std::size_t row = 0; row < chunk.size; ++row, to += width) flip_decimal(to, width, false);
  }
  return {column.size,
          [=](std::size_t row) { return std::string_view(values + row * width, width); }};
}

}  // namespace

void refuse_text() { refuse("arrow", "an Arrow string lies outside its buffers"); }

void flip_decimal(char* value, std::size_t width, bool to_arrow) {
  std::reverse(value, value + width);
  value[to_arrow ? width - 1 : 0] ^= '\x80';
}

TextColumn read_bytes(const Chunks& column, const Format& format, std::vector<Array>& memory) {
  switch (format.layout) {
    case Layout::Offsets32:
      return over_chunks(column, [](const Chunk& chunk, std::size_t at) {
        return between_offsets<std::int32_t>(chunk, at);
      });
    case Layout::Offsets64:
      return over_chunks(column, [](const Chunk& chunk, std::size_t at) {
        return between_offsets<std::int64_t>(chunk, at);
      });
    case Layout::Views:
      return over_chunks(column,
                         [](const Chunk& chunk, std::size_t at) { return in_view(chunk, at); });
    case Layout::Decimal: return read_decimals(column, format.width, memory);
    default:
      return over_chunks(column, [width = format.width](const Chunk& chunk, std::size_t at) {
        return std::string_view(chunk.buffer(1) + at * width, width);
      });
  }
}

}  // namespace scanjit::engine::arrow
