// Matches a saved state's rows to a batch's segments, and merges the batch's final state back.
#include "engine/cli/state.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <ranges>
#include <unordered_map>

#include "engine/cli/console.hpp"
#include "engine/cli/continuation.hpp"
#include "engine/cli/failure.hpp"
#include "engine/cli/meanings.hpp"
#include "engine/files/spellings.hpp"
#include "engine/files/text.hpp"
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

/// Such a column does not show whether it holds times.
bool has_blank_input(const Operator& op, const Table& table) {
  return std::ranges::any_of(op.scan.analysis().inputs, [&](const Field& input) {
    const SharedSeries column = find_input(table, op.entry, input.name);
    return std::ranges::all_of(std::views::iota(std::size_t{0}, column->size()),
                               [&](std::size_t row) { return column->is_null(row); });
  });
}

}  // namespace

SavedState::SavedState(const OperatorSet& operators, const Table& table,
                       const TableSegments& divided)
    : operators_(operators),
      entry_(operators.front()->entry),
      divided_(divided),
      key_names_(unique_names(key_names(entry_.segments), {})) {
  if (divided.shares_keys() && (entry_.initial_state || entry_.final_state))
    refuse(
        "a saved state has a row for each key, so it cannot hold several lines'; give --offsets");
  if (!entry_.initial_state && !entry_.final_state) return;
  for (const Operator* op : operators) {
    for (const StateField& field : within(op->entry, [&] { return saved_fields(*op); }))
      fields_.push_back(field);
    units_.emplace_back(within(op->entry, [&] { return time_unit_of(*op, table); }));
    first_field_.push_back(fields_.size());
  }
  name_apart(fields_, key_names_);

  slots_.resize(divided.count);
  if (entry_.initial_state) read(*entry_.initial_state, table);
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

void SavedState::read(const std::filesystem::path& path, const Table& table) {
  std::error_code error;
  if (entry_.final_state && same_place(path, *entry_.final_state) &&
      !std::filesystem::exists(path, error) && !error) {
    return print_aside(fmt::format("note: starting a new state in {}", path.string()));
  }
  Names expected = key_names_;
  for (const StateField& field : fields_) expected.push_back(field.name);
  Table file = load_table(path, {.columns = expected, .all = true});
  for (std::size_t i = 0; i < units_.size(); ++i)
    match_unit(i, take_time_unit(file, unit_name(i)), table);
  SavedColumns saved = saved_columns(std::move(file), key_names_, fields_);
  saved_rows_ = saved.rows;
  saved_keys_ = std::move(saved.keys);
  saved_ = std::move(saved.values);
}

std::string SavedState::unit_name(std::size_t index) const {
  return time_unit_name(operators_[index]->entry.name, key_names_, fields_);
}

// Nothing says which of the state variables count ticks, so they cannot be converted.
void SavedState::match_unit(std::size_t index, const std::string& saved, const Table& table) {
  std::string& own = units_[index];
  if (saved.empty()) return;
  if (own.empty() && has_blank_input(*operators_[index], table)) own = saved;
  if (own.empty() && table.tick) own = name_of(*table.tick);
  if (saved == own) return;
  const std::string path = entry_.initial_state.value().string();
  if (own.empty()) {
    refuse(
        "{0} counts time in {1}, but this run reads no times; if its numbers count the same, give "
        "--time-unit {1}",
        path, saved);
  }
  refuse("{0} counts time in {1}, but this run in {2}; give --time-unit {1}", path, saved, own);
}

void SavedState::match_keys() {
  KeyIndex index;
  std::vector<std::int64_t> saved;
  if (!saved_keys_.empty()) saved = index.add(as_keys(saved_keys_));
  for (std::size_t row = 0; row < saved.size(); ++row) {
    if (std::cmp_not_equal(saved[row], row)) refuse_repeated_key(saved_keys_, row);
  }
  std::ranges::copy(index.add(as_keys(divided_.keys)), slots_.begin());
  if (!saved.empty() && index.size() > saved_rows_) match_spellings();
  std::vector<bool> claimed(saved_rows_ + slots_.size());
  for (std::size_t segment = 0; segment < slots_.size(); ++segment) {
    if (claimed[slots_[segment]]) {
      refuse("the key {} has several runs, but a saved state has one row for each key; use --by",
             key_text(divided_.keys, segment));
    }
    claimed[slots_[segment]] = true;
  }
}

// Those that are still new then follow the saved rows with no gap.
void SavedState::match_spellings() {
  std::vector<std::uint32_t> places;
  for (const std::size_t slot : slots_) places.push_back(slot < saved_rows_ ? slot + 1 : 0);
  const Spellings spellings(as_keys(saved_keys_), Spellings::Reader::Command);
  if (const std::optional<Doubt> doubt = spellings.match(as_keys(divided_.keys), places)) {
    // Saved as a third key, it would be the same to a stream as the empty text.
    if (doubt->is_empty) {
      refuse(
          "{}: the key {} may be the null or the empty text, and the saved state has both; write "
          "it as {} or {}",
          entry_.initial_state.value().string(), doubt->key, kSavedNull, kSavedEmpty);
    }
    print_aside(
        fmt::format("{}: warning: the key {} starts afresh, since the saved state spells it {}; if "
                    "they are one key, write them alike",
                    entry_.initial_state.value().string(), doubt->key, doubt->saved));
  }
  std::unordered_map<std::size_t, std::size_t> rows;
  for (std::size_t segment = 0; std::size_t& slot : slots_) {
    const std::uint32_t place = places[segment++];
    slot = place != 0 ? place - 1 : rows.try_emplace(slot, saved_rows_ + rows.size()).first->second;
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
  OutputTable table = merged(finals);
  const std::size_t rows = table.columns.back()->size();
  for (std::size_t i = 0; i < units_.size(); ++i) {
    if (units_[i].empty()) continue;
    table.header.push_back(unit_name(i));
    table.columns.push_back(text_series(unit_name(i), Names(rows, units_[i])));
  }
  return table;
}

OutputTable SavedState::merged(const Columns& finals) const {
  OutputTable table{
      .path = entry_.final_state.value(), .header = key_names_, .columns = divided_.keys};
  for (std::size_t i = 0; i < fields_.size(); ++i) {
    table.header.push_back(fields_[i].name);
    table.columns.push_back(finals[i]);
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
