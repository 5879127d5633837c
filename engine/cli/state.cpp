// Matches a saved state's rows to a batch's segments, and merges the batch's final state back.
#include "engine/cli/state.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "engine/cli/console.hpp"
#include "engine/cli/failure.hpp"
#include "engine/files/text.hpp"
#include "engine/files/wording.hpp"

namespace scanjit::cli {
namespace {

SharedSeries filled(const Field& field, std::size_t rows, int byte) {
  const Array values(field.type, rows);
  std::memset(values.data(), byte, rows * size_of(field.type));
  return array_series(field.name, values);
}

std::string key_text(const Columns& keys, std::size_t row) {
  Names cells;
  NumberBuffer buffer{};
  for (const SharedSeries& key : keys) cells.emplace_back(key->key(row, buffer));
  return quote_all(cells);
}

}  // namespace

SavedState::SavedState(const OperatorSet& operators, const TableSegments& divided)
    : entry_(operators.front()->entry),
      divided_(divided),
      key_names_(unique_names(key_names(entry_.segments), {})) {
  if (divided.shares_keys() && (entry_.initial_state || entry_.final_state))
    refuse(
        "a saved state has a row for each key, so it cannot hold several lines'; give --offsets");
  if (!entry_.initial_state && !entry_.final_state) return;
  Names names;
  for (const Operator* op : operators) {
    const Analysis& analysis = op->scan.analysis();
    for (const std::string& name : op->entry.names_for(analysis.state)) names.push_back(name);
    names.push_back(op->entry.names_for({{"started"}}).front());
    for (const Field& field : state_fields(analysis)) fields_.push_back(field);
    first_field_.push_back(fields_.size());
  }
  names = unique_names(names, key_names_);
  for (std::size_t i = 0; i < names.size(); ++i) fields_[i].name = names[i];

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
  for (const Field& field : fields_) expected.push_back(field.name);
  Table table = load_table(path, {.columns = expected, .all = true});
  table.header_line = 0;  // Two state variables may differ in case alone.
  for (const std::string& name : table.names) {
    if (std::ranges::count(expected, name) == 1 && std::ranges::count(table.names, name) == 1) {
      continue;
    }
    refuse("{} has the column {}, but this run's state has one each of {}", table.origin,
           quote(name), quote_all(expected));
  }

  saved_rows_ = table.rows;
  const auto is_there = [&](const std::string& name) { return table.find(name) != nullptr; };
  if (table.rows != 1 || std::ranges::any_of(key_names_, is_there)) {
    for (const std::string& name : key_names_) saved_keys_.push_back(table.at(name));
  }
  for (std::size_t i = 0; i < fields_.size(); ++i) {
    const Field& field = fields_[i];
    const bool is_started = std::ranges::binary_search(first_field_, i + 1);
    saved_.push_back(is_started && !is_there(field.name)
                         ? filled(field, table.rows, 1)
                         : array_series(field.name, table.at(field.name)->as(field.type)));
  }
}

void SavedState::match_keys() {
  KeyIndex index;
  std::vector<std::int64_t> saved;
  if (!saved_keys_.empty()) saved = index.add(as_keys(saved_keys_));
  for (std::size_t row = 0; row < saved.size(); ++row) {
    if (std::cmp_equal(saved[row], row)) continue;
    refuse("{}: the key {} has an earlier row", saved_keys_.front()->place(row),
           key_text(saved_keys_, row));
  }
  std::ranges::copy(index.add(as_keys(divided_.keys)), slots_.begin());
  std::vector<bool> claimed(saved_rows_ + slots_.size());
  for (std::size_t segment = 0; segment < slots_.size(); ++segment) {
    if (claimed[slots_[segment]]) {
      refuse("the key {} has several runs, but a saved state has one row for each key; use --by",
             key_text(divided_.keys, segment));
    }
    claimed[slots_[segment]] = true;
  }
}

std::vector<Array> SavedState::initial(std::size_t index) const {
  if (saved_.empty()) return {};
  Rows rows = slots_;
  for (std::size_t& row : rows) row = std::min(row, saved_rows_);
  std::vector<Array> columns;
  for (std::size_t i = first_field_[index]; i < first_field_[index + 1]; ++i) {
    // New keys all get the row of zeros, which has not started.
    columns.push_back(*gather({saved_[i], filled(fields_[i], 1, 0)}, rows)->array());
  }
  return columns;
}

OutputTable SavedState::updated(const std::vector<Array>& finals) const {
  OutputTable table{
      .path = entry_.final_state.value(), .header = key_names_, .columns = divided_.keys};
  for (std::size_t i = 0; i < fields_.size(); ++i) {
    table.header.push_back(fields_[i].name);
    table.columns.push_back(array_series(fields_[i].name, finals[i]));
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
