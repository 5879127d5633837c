// A key's past is a queue, so that keeping it costs time only for the rows that arrive.
#include "engine/stream/past.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "engine/files/failure.hpp"
#include "engine/files/wording.hpp"

namespace scanjit::stream {
namespace {

constexpr std::string_view kNull = "null";

/// With no type, each value gets the first that can hold it.
std::vector<Cell> parse_cells(const files::Series& column, std::size_t row,
                              std::optional<Type> type) {
  std::vector<Cell> cells;
  files::NumberBuffer buffer{};
  for (const auto part : std::views::split(column.text(row, buffer), ' ')) {
    const std::string_view word(part.begin(), part.end());
    if (word.empty()) continue;
    std::optional<Scalar> value = files::parse_scalar(word, type.value_or(Type::Int64));
    for (const Type wider : {Type::UInt64, Type::Float64}) {
      if (!value && !type) value = files::parse_scalar(word, wider);
    }
    if (!value && (word != kNull || !type))
      files::refuse("{}: {}", column.place(row),
                    files::why_unreadable(word, type.value_or(Type::Float64)));
    cells.push_back(value ? Cell::of(*value) : Cell{});
  }
  return cells;
}

/// As a `double`, a narrower float reads back the same in any type that it could be given to.
std::string text_of(const Cell& cell) {
  if (!cell.is_valid) return std::string(kNull);
  return to_string(cell.number()
                       .to(cell.type >= Type::Float32 ? Type::Float64
                           : cell.type == Type::Bool  ? Type::Int8
                                                      : cell.type)
                       .value());
}

}  // namespace

Past::Past(const std::vector<Field>& fields, std::span<const files::SharedSeries> saved,
           KeySlot first, bool has_on)
    : columns_(fields.size()), keys_(saved.empty() ? 0 : first + saved.front()->size()) {
  for (std::size_t column = 0; column < columns_; ++column) {
    const bool is_on = has_on && column + 1 == columns_;
    for (std::size_t row = 0; row < saved[column]->size(); ++row) {
      const std::vector<Cell> values = parse_cells(
          *saved[column], row, is_on ? std::nullopt : std::optional(fields[column].type));
      std::vector<Cell>& cells = keys_[first + row].cells;
      if (column == 0) cells.resize(values.size() * columns_);
      if (values.size() * columns_ != cells.size()) {
        files::refuse("{}: there are {}, but {} has {}", saved[column]->place(row),
                      files::count_of(values.size(), "value"), files::quote(saved.front()->name()),
                      cells.size() / columns_);
      }
      for (std::size_t i = 0; i < values.size(); ++i) cells[i * columns_ + column] = values[i];
    }
  }
}

std::string Past::text(KeySlot slot, std::size_t column) const {
  std::string text;
  const std::span<const Cell> own = cells(slot);
  for (std::size_t i = column; i < own.size(); i += columns_)
    text.append(i == column ? "" : " ") += text_of(own[i]);
  return text;
}

Past Past::select(const std::vector<std::size_t>& columns) const {
  Past selected(columns.size());
  selected.keys_.resize(columns.empty() ? 0 : keys_.size());
  for (KeySlot slot = 0; slot < selected.keys_.size(); ++slot) {
    const std::span<const Cell> own = cells(slot);
    for (std::size_t row = 0; row < own.size(); row += columns_) {
      for (const std::size_t column : columns)
        selected.keys_[slot].cells.push_back(own[row + column]);
    }
  }
  return selected;
}

void Past::reserve(KeySlot slot, std::size_t cells) {
  if (slot >= keys_.size()) keys_.resize(slot + std::size_t{1});
  auto& [own, first] = keys_[slot];
  if (own.size() + cells <= own.capacity()) return;
  own.erase(own.begin(), own.begin() + static_cast<std::ptrdiff_t>(std::exchange(first, 0)));
  own.reserve(own.size() + own.size() / 2 + cells);
}

void Past::append(KeySlot slot, std::size_t kept, std::span<const Cell> cells) noexcept {
  auto& [own, first] = keys_[slot];
  first = own.size() - kept;
  own.insert(own.end(), cells.begin(), cells.end());
}

void Past::erase(KeySlot slot) noexcept {
  if (slot < keys_.size()) keys_[slot] = {};
}

Timeline::Timeline(Past& past, const Grouping& grouping, std::vector<CellReader> batch)
    : past_(past), grouping_(grouping), batch_(std::move(batch)) {
  old_.reserve(grouping.keys());
  old_rows_.reserve(grouping.keys());
  for (const KeySlot slot : grouping.from()) {
    old_.push_back(past.cells(slot).data());
    old_rows_.push_back(past.cells(slot).size() / past.columns());
  }
}

void Timeline::stage(std::span<const std::size_t> kept) {
  const std::size_t columns = batch_.size();
  changes_.reserve(kept.size());
  for (std::size_t key = 0; key < kept.size(); ++key) {
    const std::size_t oldest = rows(key) - std::min(kept[key], rows(key));
    // A new key's old rows, if it has any, are those of slot 0.
    const bool stays = grouping_.from()[key] == grouping_.to()[key];
    const std::size_t first = stays ? std::max(oldest, old_rows(key)) : oldest;
    for (std::size_t position = first; position < rows(key); ++position) {
      for (std::size_t column = 0; column < columns; ++column)
        added_.push_back(at(key, position, column));
    }
    changes_.push_back({(first - oldest) * columns, (rows(key) - first) * columns});
  }
  for (std::size_t key = 0; key < kept.size(); ++key)
    past_.reserve(grouping_.to()[key], changes_[key].added);
}

void Timeline::commit() noexcept {
  std::span<const Cell> rest = added_;
  for (std::size_t key = 0; const auto [kept, added] : changes_) {
    past_.append(grouping_.to()[key++], kept, rest.first(added));
    rest = rest.subspan(added);
  }
}

}  // namespace scanjit::stream
