// Gives nulls, bools, numbers and times one text each, however they were written.
#include "engine/files/spellings.hpp"

#include <algorithm>
#include <ranges>
#include <unordered_set>

#include <fmt/core.h>

#include "engine/files/times.hpp"
#include "engine/files/wording.hpp"

namespace scanjit::files {
namespace {

std::size_t rows_of(const KeyColumn& column) {
  const auto* text = std::get_if<TextColumn>(&column.values);
  return text != nullptr ? text->size : std::get<Column>(column.values).size();
}

std::string cell_of(const KeyColumn& column, std::size_t row) {
  if (column.is_null(row)) return std::string(kSavedNull);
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

bool is_absent(std::string_view cell) {
  return cell == kSavedNull || cell == kSavedEmpty || is_missing(cell);
}

bool has_digits_only(std::string_view cell) {
  return cell.find_first_not_of("-0123456789") == cell.npos;
}

bool is_bool(std::string_view cell) {
  return cell.find_first_of("01") == cell.npos && parse_number<bool>(cell).has_value();
}

/// With a day, and with its fields in an order that is not in doubt.
bool is_instant(std::string_view cell) {
  const std::optional<Time> time = parse_time(cell, DateOrder::DayFirst);
  return time && !time->ordered && !time->duration && cell.size() >= std::size("2024-3-9") - 1;
}

/// Whether an instant is spelt as a column of times spells its keys.
bool is_shortest_instant(std::string_view cell) {
  const Nanoseconds time = parse_time(cell, DateOrder::DayFirst).value().nanoseconds;
  const Clock clock{.tick = time % 1000 == 0 ? Tick::Micro : Tick::Nano};
  const auto count = static_cast<std::int64_t>(time / length_of(clock.tick));
  NumberBuffer buffer{};
  return clock.text(count, clock.precision(count), buffer) == cell;
}

/// As `007` is, which may be a name.
bool is_padded(std::string_view cell) {
  if (trim(cell) != cell) return true;
  if (cell.starts_with('-') || cell.starts_with('+')) cell.remove_prefix(1);
  return cell.size() > 1 && cell[0] == '0' && has_digits_only(cell.substr(0, 2));
}

/// None for text that has no other spelling.
std::optional<std::string> meaning_of(std::string_view cell) {
  if (is_absent(cell)) return "nan";
  if (const auto whole = parse_number<std::int64_t>(cell)) return std::to_string(*whole);
  if (const auto truth = parse_number<bool>(cell)) return *truth ? "1" : "0";
  if (const auto real = parse_number<double>(cell)) {
    // Long numerals that round to one double are different keys.
    if (std::isfinite(*real) && cell.find_first_of(".eE") == cell.npos) return std::nullopt;
    NumberBuffer buffer{};
    return std::isnan(*real) ? "nan" : std::string(format_number(*real, buffer));
  }
  const std::optional<Time> time = parse_time(cell, DateOrder::DayFirst);
  if (!time || time->ordered) return std::nullopt;
  return fmt::format("{}{}", time->duration ? "" : "@", time->nanoseconds);
}

std::string meaning_of(const Names& cells) {
  std::string text;
  for (const std::string& cell : cells) text.append(meaning_of(cell).value_or(cell)) += '\0';
  return text;
}

}  // namespace

Spellings::Spellings(const KeyColumns& saved, Reader reader)
    : reader_(reader), columns_(saved.size()) {
  const std::size_t rows = saved.empty() ? 0 : rows_of(saved.front());
  // A stream spells its numbers and nulls in one way, so it finds most keys without this.
  const auto has_others = [&](const std::string& cell) {
    const bool is_usual = cell == kSavedNull || cell == kSavedEmpty ||
                          (!cell.empty() && has_digits_only(cell) && !is_padded(cell) &&
                           cell.find('-', 1) == cell.npos && cell != "-0");
    return (reader == Reader::Command || !is_usual) && meaning_of(cell).has_value();
  };
  for (std::size_t row = 0; row < rows; ++row) {
    Names cells = cells_of(saved, row);
    for (std::size_t i = 0; i < cells.size(); ++i) {
      auto& [are_bools, are_times, are_numbers, has_values, has_empty_cell] = columns_[i];
      has_empty_cell |= cells[i].empty();
      if (is_absent(cells[i])) continue;
      has_values = true;
      are_bools = are_bools && is_bool(cells[i]);
      are_times = are_times && is_instant(cells[i]);
      are_numbers = are_numbers && (parse_number<double>(cells[i]) || is_bool(cells[i]));
    }
    if (std::ranges::none_of(cells, has_others)) continue;
    std::string meaning = meaning_of(cells);
    saved_.emplace(std::move(meaning),
                   Saved{std::move(cells), static_cast<std::uint32_t>(row + 1)});
  }
  if (!empty()) is_forgotten_.resize(rows + 1);
}

// The two cells mean the same, if both are read as values. But text may be just a name.
Spellings::Likeness Spellings::compare(std::size_t column, std::string_view saved,
                                       std::string_view cell, bool is_text) const {
  using enum Likeness;
  if (saved == cell) return Same;
  const Contents& contents = columns_[column];
  const bool is_marked = saved == kSavedNull || saved == kSavedEmpty;
  if (cell.empty() && (saved == kSavedEmpty || (is_marked && reader_ == Reader::Command)))
    return Same;
  if (cell == kSavedNull) {
    const bool is_among_numbers = !is_text && contents.are_numbers && contents.has_values;
    return saved.empty() || (is_among_numbers && is_missing(saved)) ? Same : Other;
  }
  if (is_marked) return reader_ == Reader::Command ? UnclearText : Other;
  if (!is_text) return is_padded(saved) ? Unclear : Same;
  // A stream has its bools as such, and its times as text.
  const bool are_values = (contents.are_bools && reader_ == Reader::Command &&
                           (saved == "true" || saved == "false") && is_bool(cell)) ||
                          (contents.are_times && is_instant(saved) && is_instant(cell) &&
                           (is_shortest_instant(saved) || is_shortest_instant(cell)));
  return are_values ? Same : UnclearText;
}

Spellings::Likeness Spellings::compare(const Names& saved, const Names& cells,
                                       const KeyColumns& keys) const {
  Likeness least = Likeness::Same;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const bool is_text = std::holds_alternative<TextColumn>(keys[i].values);
    least = std::min(least, compare(i, saved[i], cells[i], is_text));
  }
  return least;
}

std::optional<Doubt> Spellings::match(const KeyColumns& keys,
                                      std::span<std::uint32_t> places) const {
  if (empty() || std::ranges::count(places, 0) == 0) return std::nullopt;
  const Groups groups = find_groups(keys);
  // A batch that has a key in two spellings shows that they are two keys.
  std::unordered_set<std::uint32_t> taken;
  for (const std::int64_t row : groups.first_rows) taken.insert(places[row]);

  std::optional<Doubt> doubt;
  std::vector<std::uint32_t> found(groups.first_rows.size());
  std::unordered_map<std::uint32_t, std::size_t> claimant;
  for (std::size_t group = 0; group < found.size(); ++group) {
    if (places[groups.first_rows[group]] != 0) continue;
    const Names cells = cells_of(keys, groups.first_rows[group]);
    const auto note = [&](const Saved& saved, Likeness likeness) {
      const bool is_text = likeness == Likeness::UnclearText;
      if (!doubt || (doubt->is_text && !is_text))
        doubt = {quote_all(cells), quote_all(saved.cells), is_text};
    };
    std::vector<const Saved*> same;
    const auto [first, last] = saved_.equal_range(meaning_of(cells));
    for (const auto& [meaning, saved] : std::ranges::subrange(first, last)) {
      if (is_forgotten_[saved.place] || taken.contains(saved.place)) continue;
      const Likeness likeness = compare(saved.cells, cells, keys);
      if (likeness == Likeness::Same) same.push_back(&saved);
      if (likeness != Likeness::Same && likeness != Likeness::Other) note(saved, likeness);
    }
    if (same.empty()) continue;
    const auto [claim, is_first] = claimant.try_emplace(same.front()->place, group);
    found[group] = same.front()->place;
    if (is_first && same.size() == 1) continue;
    found[group] = found[claim->second] = 0;
    if (reader_ == Reader::Command && same.size() > 1 && std::ranges::count(cells, "") > 0)
      return Doubt{
          .key = quote_all(cells), .saved = quote_all(same.front()->cells), .is_empty = true};
    note(*same.front(), Likeness::Unclear);
  }
  const auto* ids = static_cast<const std::int64_t*>(groups.ids.data());
  for (std::size_t row = 0; row < places.size(); ++row) places[row] += found[ids[row]];
  return doubt;
}

}  // namespace scanjit::files
