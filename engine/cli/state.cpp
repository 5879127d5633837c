// Matches a saved state's rows to a batch's segments, and merges the batch's final state back.
#include "engine/cli/state.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <ranges>

#include "engine/cli/console.hpp"
#include "engine/cli/continuation.hpp"
#include "engine/cli/failure.hpp"
#include "engine/files/spellings.hpp"
#include "engine/files/text.hpp"
#include "engine/files/time_series.hpp"
#include "engine/files/wording.hpp"

namespace scanjit::cli {
namespace {

/// The row of a new key, which has not started.
SharedSeries blank(const StateField& field) {
  if (!field.type) return text_series(field.name, Names{""});
  const Array value(*field.type, 1);
  std::memset(value.data(), 0, size_of(*field.type));
  return array_series(field.name, value);
}

/// Of the ticks in `field`, if it keeps the last values of an input that has times.
std::string_view unit_for(const StateField& field, const Operator& op, const Table& table) {
  for (const Field& input : op.scan.analysis().inputs) {
    if (field.type || field.name != op.entry.names_for({{input.name + "_past"}}).front()) continue;
    const SharedSeries column = in_ticks(find_input(table, op.entry, input.name), table.tick);
    return column->clock() != nullptr ? name_of(column->clock()->tick) : "";
  }
  return "";
}

auto words_of(std::string_view cell) {
  return std::views::split(cell, ' ') | std::views::transform([](auto word) {
           return std::string_view(word.begin(), word.end());
         });
}

SharedSeries with_unit(const Series& past, std::string_view unit) {
  Names cells(past.size());
  NumberBuffer buffer{};
  for (std::size_t row = 0; std::string & cell : cells) {
    for (const std::string_view word : words_of(past.text(row++, buffer)))
      cell.append(cell.empty() ? "" : " ").append(word).append(word == "null" ? "" : unit);
  }
  return text_series(past.name(), cells);
}

}  // namespace

SavedState::SavedState(const OperatorSet& operators, const Table& table,
                       const TableSegments& divided)
    : entry_(operators.front()->entry),
      divided_(divided),
      key_names_(unique_names(key_names(entry_.segments), {})) {
  if (divided.shares_keys() && (entry_.initial_state || entry_.final_state))
    refuse(
        "a saved state has a row for each key, so it cannot hold several lines'; give --offsets");
  if (!entry_.initial_state && !entry_.final_state) return;
  for (const Operator* op : operators) {
    for (const StateField& field : within(op->entry, [&] { return saved_fields(*op); })) {
      fields_.push_back(field);
      units_.emplace_back(within(op->entry, [&] { return unit_for(field, *op, table); }));
    }
    first_field_.push_back(fields_.size());
  }
  name_apart(fields_, key_names_);

  slots_.resize(divided.count);
  if (entry_.initial_state) read(*entry_.initial_state);
  if (!key_names_.empty() && (saved_.empty() || !saved_keys_.empty())) {
    match_keys();
  } else if (saved_rows_ == divided.count) {
    std::iota(slots_.begin(), slots_.end(), 0);
  } else if (!saved_.empty() && saved_rows_ != 1) {
    refuse("{} has {}, but there are {}; a state has a row for each, or one for all",
           entry_.initial_state.value().string(), count_of(saved_rows_, "row"),
           count_of(divided.count, "segment"));
  }
}

void SavedState::read(const std::filesystem::path& path) {
  std::error_code error;
  if (entry_.final_state && same_place(path, *entry_.final_state) &&
      !std::filesystem::exists(path, error) && !error) {
    return print_aside(fmt::format("note: starting a new state in {}", path.string()));
  }
  Names expected = key_names_;
  for (const StateField& field : fields_) expected.push_back(field.name);
  SavedColumns saved =
      saved_columns(load_table(path, {.columns = expected, .all = true}), key_names_, fields_);
  saved_rows_ = saved.rows;
  saved_keys_ = std::move(saved.keys);
  saved_ = std::move(saved.values);
  match_units();
}

// The state variables may count the same ticks, so it would not do to convert the saved values.
void SavedState::match_units() {
  NumberBuffer buffer{};
  for (std::size_t i = 0; i < fields_.size(); ++i) {
    for (std::size_t row = 0; !fields_[i].type && row < saved_rows_; ++row) {
      for (const std::string_view word : words_of(saved_[i]->text(row, buffer))) {
        const std::string_view unit = unit_of(word);
        if (units_[i].empty()) units_[i] = unit;
        if (unit.empty() || unit == units_[i]) continue;
        refuse("{0}: the saved times count {1}, but this run's count {2}; give --time-unit {1}",
               saved_[i]->place(row), unit, units_[i]);
      }
    }
  }
}

void SavedState::match_keys() {
  KeyIndex index;
  std::vector<std::int64_t> saved;
  if (!saved_keys_.empty()) saved = index.add(as_keys(saved_keys_));
  for (std::size_t row = 0; row < saved.size(); ++row) {
    if (std::cmp_not_equal(saved[row], row)) refuse_repeated_key(saved_keys_, row);
  }
  std::ranges::copy(index.add(as_keys(divided_.keys)), slots_.begin());
  if (index.size() > saved_rows_) {
    if (const auto doubt = Spellings(as_keys(saved_keys_)).doubt(as_keys(divided_.keys)))
      print_aside(fmt::format("{}: warning: {}", entry_.initial_state.value().string(), *doubt));
  }
  std::vector<bool> claimed(saved_rows_ + slots_.size());
  for (std::size_t segment = 0; segment < slots_.size(); ++segment) {
    if (claimed[slots_[segment]]) {
      refuse("the key {} has several runs, but a saved state has one row for each key; use --by",
             key_text(divided_.keys, segment));
    }
    claimed[slots_[segment]] = true;
  }
}

Columns SavedState::initial(std::size_t index) const {
  if (saved_.empty()) return {};
  Rows rows = slots_;
  for (std::size_t& row : rows) row = std::min(row, saved_rows_);
  Columns columns;
  for (std::size_t i = first_field_[index]; i < first_field_[index + 1]; ++i) {
    columns.push_back(gather({saved_[i], blank(fields_[i])}, rows));
  }
  return columns;
}

OutputTable SavedState::updated(const Columns& finals) const {
  OutputTable table{
      .path = entry_.final_state.value(), .header = key_names_, .columns = divided_.keys};
  for (std::size_t i = 0; i < fields_.size(); ++i) {
    table.header.push_back(fields_[i].name);
    table.columns.push_back(units_[i].empty() ? finals[i] : with_unit(*finals[i], units_[i]));
  }
  table.shape = divided_.shape;
  Rows rows(saved_keys_.empty() ? divided_.count : saved_rows_);
  std::iota(rows.begin(), rows.end(), 0);
  if (saved_keys_.empty()) {
    // A CSV file is read back as text, so it needs each key's own spelling: 0 for -0.
    for (std::size_t i = 0; i < key_names_.size() && is_csv(table.path); ++i)
      table.columns[i] = gather({text_series(key_names_[i], Names{}), table.columns[i]}, rows);
    return table;
  }

  for (std::size_t segment = 0; segment < slots_.size(); ++segment) {
    rows.resize(std::max(rows.size(), slots_[segment] + 1));
    rows[slots_[segment]] = saved_rows_ + segment;
  }
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    const std::size_t keys = saved_keys_.size();
    table.columns[i] =
        gather({i < keys ? saved_keys_[i] : saved_[i - keys], table.columns[i]}, rows);
  }
  table.shape = {rows.size()};
  return table;
}

std::vector<OperatorSet> operators_by_state(const Job& job) {
  std::vector<OperatorSet> sets;
  for (const Operator& op : job.operators) {
    const auto set = std::ranges::find_if(sets, [&](const OperatorSet& other) {
      const ConfigEntry& entry = other.front()->entry;
      return entry.segments == op.entry.segments && entry.initial_state == op.entry.initial_state &&
             entry.final_state == op.entry.final_state;
    });
    (set == sets.end() ? sets.emplace_back() : *set).push_back(&op);
  }
  return sets;
}

}  // namespace scanjit::cli
