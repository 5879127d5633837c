// Checks a column's chunks, and joins them only if they cannot be read in place.
#include "engine/arrow/chunks.hpp"

#include <algorithm>
#include <cstring>
#include <span>

#include "engine/core/bitmap.hpp"
#include "engine/core/convert.hpp"
#include "runtime/host/pages.hpp"

namespace scanjit::engine::arrow {
namespace {

void check_buffers(const Chunks& column, const Format& format, std::string_view label) {
  const Layout layout = format.layout;
  if (layout == Layout::Unreadable) {
    refuse("column-type", "{} is {}, which no column can be; pass numbers, times or text", label,
           format.name);
  }
  if (layout == Layout::Null) return;
  const std::int64_t needed = is_text(layout) ? 3 : 2;
  const bool has_values = layout != Layout::Fixed || format.width > 0;
  for (const Chunk& chunk : column.chunks) {
    const ArrowArray& array = *chunk.array;
    if (array.n_buffers < needed || array.buffers == nullptr ||
        (has_values && chunk.buffer(1) == nullptr))
      refuse("arrow", "{} lacks a buffer that its type, {}, needs", label, format.name);
    if (array.null_count > 0 && chunk.buffer(0) == nullptr)
      refuse("arrow", "{} has nulls, but no validity bitmap", label);
  }
}

void keep_nulls(Cells& cells, Validity validity, std::size_t rows) {
  cells.nulls = count_nulls(validity, rows);
  if (cells.nulls > 0) cells.validity = validity;
}

void read_nulls(const Chunks& column, Cells& cells) {
  std::optional<Bitmap> joined;
  for (std::size_t row = 0; const Chunk& chunk : column.chunks) {
    const Validity own = chunk.validity();
    if (column.chunks.size() == 1 && chunk.parent.bits == nullptr)
      return keep_nulls(cells, own, chunk.size);
    for (const Validity each : {own, chunk.parent}) {
      if (each.bits != nullptr && !joined) joined.emplace(column.size);
      if (each.bits != nullptr) joined->intersect(row, each, chunk.size);
    }
    row += chunk.size;
  }
  if (!joined) return;
  cells.memory.push_back(joined->memory());
  keep_nulls(cells, joined->validity(), column.size);
}

char* new_column(Type type, std::size_t rows, Cells& cells) {
  const Array& values = cells.memory.emplace_back(type, rows);
  cells.values = Column(values);
  runtime::host::prefer_huge_pages(static_cast<char*>(values.data()), rows * size_of(type));
  return static_cast<char*>(values.data());
}

void read_bits(const Chunks& column, Cells& cells) {
  char* to = new_column(Type::Bool, column.size, cells);
  for (const Chunk& chunk : column.chunks) {
    const Validity bits{reinterpret_cast<const std::uint8_t*>(chunk.buffer(1)), chunk.first};
    for (std::size_t row = 0; row < chunk.size; ++row)
      *to++ = static_cast<char>(is_valid(bits, row));
  }
}

/// As the slices of one array do, into which a query engine has cut it.
bool lie_end_to_end(const Chunks& column, std::size_t width) {
  const auto has_gap = [&](const Chunk& one, const Chunk& next) {
    return one.buffer(1) + (one.first + one.size) * width != next.buffer(1) + next.first * width;
  };
  return std::ranges::adjacent_find(column.chunks, has_gap) == column.chunks.end();
}

void read_numbers(const Chunks& column, const Format& format, Cells& cells) {
  const Type type = format.unit.empty() ? format.type : Type::Int64;
  const std::size_t width = size_of(format.type);
  if (!column.chunks.empty() && type == format.type && lie_end_to_end(column, width)) {
    const char* data = column.chunks[0].buffer(1) + column.chunks[0].first * width;
    cells.values = Column(type, data, column.size);
    if (reinterpret_cast<std::uintptr_t>(data) % width == 0) return;
  }
  char* to = new_column(type, column.size, cells);
  for (const Chunk& chunk : column.chunks) {
    const char* from = chunk.buffer(1) + chunk.first * width;
    if (type == format.type) std::memcpy(to, from, chunk.size * width);
    for (std::size_t row = 0; type != format.type && row < chunk.size; ++row) {
      std::int32_t ticks = 0;
      std::memcpy(&ticks, from + row * sizeof ticks, sizeof ticks);
      reinterpret_cast<std::int64_t*>(to)[row] = ticks;
    }
    to += chunk.size * size_of(type);
  }
}

}  // namespace

void Chunks::append(const ArrowArray* array, std::int64_t skipped, std::int64_t rows,
                    Validity parent) {
  std::int64_t end = 0;
  if (array == nullptr || array->offset < 0 || skipped < 0 || rows < 0 ||
      __builtin_add_overflow(array->offset, array->length, &end) || array->length < rows ||
      array->length - rows < skipped)
    refuse("arrow", "an Arrow array is missing, or has an impossible offset or length");
  if (rows == 0) return;
  chunks.push_back({array, static_cast<std::size_t>(array->offset + skipped),
                    static_cast<std::size_t>(rows), parent});
  size += rows;
}

Cells read(const Chunks& column, std::string_view label) {
  const Format format = parse_format(column.schema->format);
  check_buffers(column, format, label);
  Cells cells;
  if (format.layout == Layout::Null) {
    char* zeros = new_column(Type::Float64, column.size, cells);
    std::memset(zeros, 0, column.size * sizeof(double));
    keep_nulls(cells, {reinterpret_cast<std::uint8_t*>(zeros)}, column.size);
    return cells;
  }
  read_nulls(column, cells);
  switch (format.layout) {
    case Layout::Bits: read_bits(column, cells); break;
    case Layout::Numbers: read_numbers(column, format, cells); break;
    default: cells.values = read_bytes(column, format, cells.memory);
  }
  return cells;
}

Cells take(const Cells& cells, const Array& rows) {
  const std::span from(static_cast<const std::int64_t*>(rows.data()), rows.size());
  Bitmap valid(from.size());
  for (std::size_t row = 0; row < from.size(); ++row) {
    if (from[row] == kNoRow || !is_valid(cells.validity, from[row])) valid.clear(row);
  }
  Cells taken{.memory = {valid.memory()}};
  keep_nulls(taken, valid.validity(), from.size());
  if (const auto* numbers = std::get_if<Column>(&cells.values)) {
    const std::size_t width = size_of(numbers->type());
    const auto* values = static_cast<const char*>(numbers->data());
    char* to = new_column(numbers->type(), from.size(), taken);
    std::memset(to, 0, from.size() * width);
    for (std::size_t row = 0; row < from.size(); ++row) {
      if (from[row] != kNoRow) std::memcpy(to + row * width, values + from[row] * width, width);
    }
    return taken;
  }
  taken.memory.insert(taken.memory.end(), cells.memory.begin(), cells.memory.end());
  taken.memory.push_back(rows);
  taken.values = TextColumn{from.size(), [from, text = std::get<TextColumn>(cells.values).text](
                                             std::size_t row) { return text(from[row]); }};
  return taken;
}

const Cells& Import::cells(KeyUse use, std::string_view label) {
  const std::scoped_lock lock(mutex);
  const bool is_dictionary = column.schema->dictionary != nullptr;
  if (is_dictionary && use != KeyUse::Values) {
    std::optional<Cells>& codes = use == KeyUse::Groups ? groups : order;
    return codes ? *codes : codes.emplace(number_dictionary(column, use, label));
  }
  if (!values) values = is_dictionary ? decode_dictionary(column, label) : read(column, label);
  if (use != KeyUse::Groups || !is_text(format.layout)) return *values;
  return groups ? *groups : groups.emplace(read_words(column, format.layout, values->validity));
}

}  // namespace scanjit::engine::arrow
