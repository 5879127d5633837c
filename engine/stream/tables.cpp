// A stream's memory as a table, and the other way round.
#include <algorithm>
#include <cstring>
#include <utility>

#include "engine/core/convert.hpp"
#include "engine/files/keys.hpp"
#include "engine/files/text.hpp"
#include "engine/files/wording.hpp"
#include "engine/stream/core.hpp"

namespace scanjit::stream {
namespace {

using files::Names;

static_assert(files::kSavedNull == engine::kNullKey);

Names default_key_names(std::size_t count) {
  if (count == 1) return {"key"};
  Names names;
  while (names.size() < count) names.push_back(fmt::format("key_{}", names.size()));
  return names;
}

/// As numbers, if each key is the very one that such a number would be.
std::optional<Array> as_numbers(const Names& cells, Type type) {
  if (files::is_half(type)) type = Type::Float32;
  Array numbers(type, cells.size());
  const bool fit = files::with_type(type, [&]<class T>(std::type_identity<T>) {
    files::NumberBuffer buffer{};
    for (T* value = static_cast<T*>(numbers.data()); const std::string& cell : cells) {
      const std::optional<T> number = cell == engine::kNullKey ? T{} : files::parse_number<T>(cell);
      if (!number || (cell != engine::kNullKey && files::format_number(*number, buffer) != cell))
        return false;
      *value++ = *number;
    }
    return true;
  });
  return fit ? std::optional(numbers) : std::nullopt;
}

/// Empty text that came from the command's empty cell `may_be_null`.
StateColumn key_column(std::string name, Names cells, std::optional<Type> type, bool may_be_null) {
  StateColumn column{std::move(name)};
  if (std::ranges::count(cells, engine::kNullKey) > 0 ||
      (!may_be_null && std::ranges::count(cells, "") > 0)) {
    for (const std::string& cell : cells) column.nulls.push_back(cell == engine::kNullKey);
  }
  if (const std::optional<Array> numbers = type ? as_numbers(cells, *type) : std::nullopt) {
    column.values = *numbers;
  } else {
    column.values = std::move(cells);
  }
  return column;
}

StateTable values_of(const Plan& plan, const Memory& memory, Slots slots, const Names& keys) {
  const std::vector<files::StateField> fields = plan.saved_fields(keys);
  StateTable table;
  for (const Array& column : memory.states.rows(slots))
    table.push_back({fields[table.size()].name, column});
  for (std::size_t column = 0; column < plan.past.size(); ++column) {
    Names cells;
    for (const KeySlot slot : slots) cells.push_back(memory.past.text(slot, column));
    table.push_back({fields[table.size()].name, std::move(cells)});
  }
  return table;
}

Names key_names_of(const Memory& memory) {
  return memory.key_names.empty() && memory.key_types ? default_key_names(memory.key_types->size())
                                                      : memory.key_names;
}

std::string time_unit_name(const Plan& plan, const Names& keys) {
  return files::time_unit_name(plan.options.name, keys, plan.saved_fields(keys));
}

StateTable with_time_unit(StateTable table, std::size_t rows, const Plan& plan,
                          const Memory& memory) {
  if (!memory.time_unit.empty())
    table.push_back({time_unit_name(plan, key_names_of(memory)), Names(rows, memory.time_unit)});
  return table;
}

/// A stream that was told no names takes them from the table, where their order is not in doubt.
Names key_names_in(const files::Table& table, const Plan& plan) {
  Names others = table.names;
  for (const files::StateField& field : plan.saved_fields({})) std::erase(others, field.name);
  Names usual = default_key_names(others.size());
  if (std::ranges::is_permutation(others, usual)) return usual;
  return others.size() == 1 ? others : Names{};
}

/// Drops the columns of a config's other entries.
void drop_other_entries(files::Table& table, const Plan& plan) {
  constexpr std::string_view kEnding = "_started";
  Names entries;
  for (const std::string& name : table.names) {
    if (name.ends_with(kEnding)) entries.push_back(name.substr(0, name.size() - kEnding.size()));
  }
  if (plan.options.name.empty() || std::erase(entries, plan.options.name) == 0) return;
  const Names own = expected_names(plan);
  const auto is_anothers = [&](const std::string& name) {
    return std::ranges::count(own, name) == 0 &&
           std::ranges::any_of(entries, [&](const std::string& entry) {
             return name == entry || name.starts_with(entry + '_');
           });
  };
  std::erase_if(table.names, is_anothers);
}

/// `values` from slot 1 on, after a slot 0 that has not started.
Array after_blank(const Array& values) {
  Array column(values.type(), values.size() + 1);
  const std::size_t width = size_of(values.type());
  std::memset(column.data(), 0, width);
  values.copy_to({values.type(), static_cast<char*>(column.data()) + width, values.size()});
  return column;
}

void unmark_empty_text(KeyColumn& column) {
  auto* cells = std::get_if<TextColumn>(&column.values);
  if (cells == nullptr) return;
  cells->text = [saved = cells->text](std::size_t row) {
    const std::string_view cell = saved(row);
    return cell == files::kSavedEmpty ? std::string_view() : cell;
  };
}

files::SharedSeries series_of(const StateColumn& column) {
  constexpr const char* kOrigin = "the state";
  const auto* numbers = std::get_if<Array>(&column.values);
  files::SharedSeries series =
      numbers != nullptr
          ? files::array_series(column.name, moved_to(*numbers, Device::cpu()), kOrigin)
          : files::text_series(column.name, std::get<Names>(column.values), kOrigin);
  if (column.nulls.empty()) return series;
  if (column.nulls.size() != series->size())
    engine::refuse("column-length", "column '{}' has {} rows, but nulls for {}", column.name,
                   series->size(), column.nulls.size());
  Names cells;
  files::NumberBuffer buffer{};
  for (std::size_t row = 0; row < series->size(); ++row) {
    const std::string_view cell = column.nulls[row] ? files::kSavedNull : series->key(row, buffer);
    cells.emplace_back(cell.empty() ? files::kSavedEmpty : cell);
  }
  return files::text_series(column.name, cells, kOrigin);
}

}  // namespace

Names expected_names(const Plan& plan) {
  Names names = plan.options.key_names;
  for (const files::StateField& field : plan.saved_fields(plan.options.key_names))
    names.push_back(field.name);
  return names;
}

StateTable table_of(const Plan& plan, const Memory& memory, Slots slots) {
  return values_of(plan, memory, slots, key_names_of(memory));
}

StateTable table_of(const Plan& plan, const Memory& memory) {
  const Names names = key_names_of(memory);
  if (names.empty())
    return with_time_unit(table_of(plan, memory, std::array{KeySlot{0}}), 1, plan, memory);

  // A push's `cancelled` may be asking, as when a signal's handler saves the stream.
  std::vector<bool> is_on_trial(memory.keys.slots());
  for (const KeySlot slot : memory.keys.on_trial()) is_on_trial[slot] = true;
  std::vector<KeySlot> slots;
  std::vector<Names> keys(names.size());
  for (KeySlot slot = 1; slot < memory.keys.slots(); ++slot) {
    if (!memory.keys.holds(slot) || is_on_trial[slot]) continue;
    slots.push_back(slot);
    for (std::size_t i = 0; std::string & cell : memory.keys.cells(slot, names.size()))
      keys[i++].push_back(std::move(cell));
  }
  StateTable table;
  for (std::size_t i = 0; i < names.size(); ++i)
    table.push_back(key_column(names[i], std::move(keys[i]), memory.key_types.value()[i],
                               memory.spellings.has_empty_cell(i)));
  std::ranges::move(table_of(plan, memory, slots), std::back_inserter(table));
  return with_time_unit(std::move(table), slots.size(), plan, memory);
}

Memory memory_from(const Plan& plan, files::Table table) {
  Memory memory(plan);
  memory.time_unit = files::take_time_unit(table, time_unit_name(plan, memory.key_names));
  drop_other_entries(table, plan);
  if (memory.key_names.empty()) memory.key_names = key_names_in(table, plan);
  const std::string origin = table.origin;
  const auto [rows, keys, values] =
      files::saved_columns(std::move(table), memory.key_names, plan.saved_fields(memory.key_names));
  if (keys.empty() && rows != 1)
    engine::refuse("data", "{} has {} and no keys, but a stream has one row for each key", origin,
                   files::count_of(rows, "row"));

  if (!keys.empty()) {
    KeyColumns columns = files::as_keys(keys);
    memory.spellings = files::Spellings(columns, files::Spellings::Reader::Stream);
    std::ranges::for_each(columns, unmark_empty_text);
    std::vector<KeySlot> slots(rows);
    memory.keys.add(columns, slots);
    memory.keys.commit();
    for (std::size_t row = 0; row < rows; ++row) {
      if (slots[row] != row + 1) files::refuse_repeated_key(keys, row);
    }
    memory.key_types = types_of(columns);
  }
  std::vector<Array> columns;
  for (const files::SharedSeries& column : std::span(values).first(plan.variables.size()))
    columns.push_back(keys.empty() ? Array(*column->array(), Device::cpu())
                                   : after_blank(*column->array()));
  memory.states = States(plan.variables, std::move(columns));
  memory.past = Past(plan.past, std::span(values).subspan(plan.variables.size()),
                     keys.empty() ? 0 : 1, plan.has_on());
  return memory;
}

files::Table as_table(const StateTable& table) {
  files::Table result{.origin = "the state"};
  for (const StateColumn& column : table) {
    result.names.push_back(column.name);
    result.rows = result.columns.emplace_back(series_of(column))->size();
    if (result.rows != result.columns.front()->size()) {
      engine::refuse("column-length", "column '{}' has {} rows, but '{}' has {}", column.name,
                     result.rows, table.front().name, result.columns.front()->size());
    }
  }
  result.shape = {result.rows};
  return result;
}

}  // namespace scanjit::stream
