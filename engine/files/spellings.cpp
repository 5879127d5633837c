// Gives nulls, bools, numbers and times one text each, however they were written.
#include "engine/files/spellings.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "engine/files/times.hpp"
#include "engine/files/wording.hpp"

namespace scanjit::files {
namespace {

constexpr std::string_view kNull = "\\N";

std::size_t rows_of(const KeyColumn& column) {
  const auto* text = std::get_if<TextColumn>(&column.values);
  return text != nullptr ? text->size : std::get<Column>(column.values).size();
}

std::string cell_of(const KeyColumn& column, std::size_t row) {
  const std::size_t bit = column.validity_offset + row;
  if (column.validity != nullptr && (column.validity[bit / 8] >> bit % 8 & 1) == 0)
    return std::string(kNull);
  if (const auto* text = std::get_if<TextColumn>(&column.values))
    return std::string(text->text(row));
  const auto& numbers = std::get<Column>(column.values);
  const auto step = numbers.stride() * static_cast<std::ptrdiff_t>(size_of(numbers.type()));
  return to_string(Scalar(numbers.type(), static_cast<const char*>(numbers.data()) +
                                              static_cast<std::ptrdiff_t>(row) * step));
}

Names cells_of(const KeyColumns& keys, std::size_t row) {
  Names cells;
  for (const KeyColumn& column : keys) cells.push_back(cell_of(column, row));
  return cells;
}

/// None for text that has no other spelling.
std::optional<std::string> meaning_of(std::string_view cell) {
  if (cell == kNull || is_missing(cell)) return "nan";
  if (const auto whole = parse_number<std::int64_t>(cell)) return std::to_string(*whole);
  if (const auto truth = parse_number<bool>(cell)) return *truth ? "1" : "0";
  if (const auto real = parse_number<double>(cell)) {
    // Long numerals that round to one double are different keys.
    if (std::isfinite(*real) && cell.find_first_of(".eE") == cell.npos) return std::nullopt;
    NumberBuffer buffer{};
    return std::string(format_number(*real, buffer));
  }
  const std::optional<Time> time = parse_time(cell, DateOrder::DayFirst);
  if (!time || time->ordered) return std::nullopt;
  return fmt::format("{}{}", time->duration ? "" : "@", time->nanoseconds);
}

std::optional<std::string> meaning_of(const Names& cells) {
  std::string text;
  bool has_others = false;
  for (const std::string& cell : cells) {
    const std::optional<std::string> own = meaning_of(cell);
    has_others |= own.has_value();
    text.append(own.value_or(cell)) += '\0';
  }
  return has_others ? std::optional(text) : std::nullopt;
}

/// Adds that key to the index.
std::int64_t number_of(const Names& cells, KeyIndex& index) {
  KeyColumns key;
  for (const std::string& cell : cells)
    key.push_back({TextColumn{1, [&](std::size_t) { return std::string_view(cell); }}});
  return index.add(key).front();
}

}  // namespace

Spellings::Spellings(const KeyColumns& saved) {
  for (std::size_t row = 0; !saved.empty() && row < rows_of(saved.front()); ++row) {
    Names cells = cells_of(saved, row);
    if (const std::optional<std::string> meaning = meaning_of(cells)) {
      const auto [place, is_new] = saved_.try_emplace(*meaning, std::move(cells));
      if (!is_new) place->second.clear();
    }
  }
}

std::optional<std::string> Spellings::doubt(const KeyColumns& keys) const {
  if (saved_.empty() || keys.empty()) return std::nullopt;
  KeyIndex index;
  const std::vector<std::int64_t> numbers = index.add(keys);
  const auto count = static_cast<std::int64_t>(index.size());
  std::int64_t next = 0;
  for (std::size_t row = 0; next < count; ++row) {
    if (numbers[row] != next) continue;
    ++next;
    const Names cells = cells_of(keys, row);
    const auto saved = saved_.find(meaning_of(cells).value_or(""));
    if (saved == saved_.end() || saved->second.empty() || saved->second == cells) continue;
    // A batch that has both spellings shows that they are two keys.
    if (number_of(saved->second, index) < count) continue;
    return fmt::format(
        "the key {} starts afresh, since the saved state spells it {}; if they are one key, write "
        "them alike",
        quote_all(cells), quote_all(saved->second));
  }
  return std::nullopt;
}

}  // namespace scanjit::files
