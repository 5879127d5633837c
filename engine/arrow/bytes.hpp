// Finds a row's bytes in each of Arrow's layouts for text.
#pragma once

#include <cstring>
#include <string_view>

#include "engine/arrow/chunks.hpp"

namespace scanjit::engine::arrow {

[[noreturn]] void refuse_text();

/// Buffers need not be aligned.
template <class T>
T load(const char* values, std::size_t index) {
  T value{};
  std::memcpy(&value, values + index * sizeof value, sizeof value);
  return value;
}

template <class Offset>
std::string_view between_offsets(const Chunk& chunk, std::size_t at) {
  const auto begin = load<Offset>(chunk.buffer(1), at);
  const auto end = load<Offset>(chunk.buffer(1), at + 1);
  if (begin == end) return "";
  if (begin < 0 || end < begin || chunk.buffer(2) == nullptr) refuse_text();
  return {chunk.buffer(2) + begin, static_cast<std::size_t>(end - begin)};
}

/// A view is a size and up to 12 bytes; or a size, a prefix, a buffer and an offset in that. The
/// array's last buffer has the sizes of those.
inline std::string_view in_view(const Chunk& chunk, std::size_t at) {
  const char* view = chunk.buffer(1) + 16 * at;
  const auto size = load<std::uint32_t>(view, 0);
  if (size <= 12) return {view + 4, size};
  const std::int64_t buffer = load<std::uint32_t>(view, 2);
  const std::int64_t offset = load<std::uint32_t>(view, 3);
  const std::int64_t last = chunk.array->n_buffers - 1;
  if (2 + buffer >= last || offset + size > load<std::int64_t>(chunk.buffer(last), buffer))
    refuse_text();
  return {chunk.buffer(2 + buffer) + offset, size};
}

}  // namespace scanjit::engine::arrow
