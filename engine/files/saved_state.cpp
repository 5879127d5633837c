// Holds a table to the columns of a state, and replaces a saved one.
#include "engine/files/saved_state.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "engine/files/failure.hpp"
#include "engine/files/staging.hpp"
#include "engine/files/wording.hpp"

namespace scanjit::files {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kTimeUnit = "time_unit";

SharedSeries all_true(const std::string& name, std::size_t rows) {
  const Array values(Type::Bool, rows);
  std::memset(values.data(), 1, rows);
  return array_series(name, values);
}

/// Such an integer was saved by an operator whose state was `int64`.
bool is_beyond_double(std::string_view cell) {
  const std::optional<std::int64_t> whole = parse_number<std::int64_t>(cell);
  return whole && static_cast<long double>(*whole) != static_cast<double>(*whole);
}

/// The reader would advise `--na`, which does not apply to a state.
Array numbers_in(const Series& column, Type type) {
  NumberBuffer buffer{};
  for (std::size_t row = 0; column.array() == nullptr && row < column.size(); ++row) {
    const std::string_view cell = column.text(row, buffer);
    const bool is_word = cell.starts_with('#') || cell.find_first_of("0123456789") == cell.npos;
    if (is_word && !column.is_null(row) && !parse_scalar(cell, type))
      refuse("{}: {}", column.place(row), why_unreadable(cell, type));
    if (type == Type::Float64 && is_beyond_double(cell))
      refuse("{}: float64 cannot hold {} exactly; give the inputs an integer type",
             column.place(row), cell);
  }
  return column.as(type);
}

/// The entries of `folder` that have to be carried over into its replacement.
std::vector<fs::path> other_files(const fs::path& folder, const Names& columns) {
  std::vector<fs::path> others;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const fs::path& path = entry.path();
    const bool is_column = path.extension() == ".npy" && !path.stem().string().starts_with('.');
    const std::string name = path.stem().string();
    // A state need not have a unit of time because the one before it had.
    const bool is_own = std::ranges::count(columns, name) > 0 || name.ends_with(kTimeUnit);
    if (is_column ? !is_own : entry.is_directory()) {
      refuse("{} holds {}, which is no part of this state; save it in a folder of its own",
             folder.string(), quote(path.filename().string()));
    }
    if (!is_column) others.push_back(path);
  }
  return others;
}

void store(const fs::path& path, const fs::path& name) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const bool stored = file >= 0 && fsync(file) == 0;
  if (file >= 0) close(file);
  if (!stored) cannot_write(name);
}

}  // namespace

void name_apart(std::span<StateField> fields, const Names& key_names) {
  Names names;
  for (const StateField& field : fields) names.push_back(field.name);
  names = unique_names(names, key_names);
  for (std::size_t i = 0; i < names.size(); ++i) fields[i].name = names[i];
}

SavedColumns saved_columns(Table table, const Names& key_names,
                           std::span<const StateField> fields) {
  Names expected = key_names;
  for (const StateField& field : fields) expected.push_back(field.name);
  table.header_line = 0;  // Two state variables may differ in case alone.
  for (const std::string& name : table.names) {
    if (std::ranges::count(expected, name) == 1 && std::ranges::count(table.names, name) == 1)
      continue;
    refuse("{} has the column {}, but this run's state has one each of {}", table.origin,
           quote(name), quote_all(expected));
  }

  SavedColumns saved{.rows = table.rows};
  const auto is_there = [&](const std::string& name) { return table.find(name) != nullptr; };
  if (table.rows != 1 || std::ranges::any_of(key_names, is_there)) {
    for (const std::string& name : key_names) saved.keys.push_back(table.at(name));
  }
  for (const auto& [name, type, is_started] : fields) {
    if (is_started && !is_there(name)) {
      saved.values.push_back(all_true(name, table.rows));
    } else {
      saved.values.push_back(type ? array_series(name, numbers_in(*table.at(name), *type))
                                  : table.at(name));
    }
  }
  return saved;
}

std::string time_unit_name(std::string_view entry, const Names& key_names,
                           std::span<const StateField> fields) {
  Names taken = key_names;
  for (const StateField& field : fields) taken.push_back(field.name);
  return unique_names({fmt::format("{}{}{}", entry, entry.empty() ? "" : "_", kTimeUnit)},
                      taken)[0];
}

std::string take_time_unit(Table& table, const std::string& name) {
  const auto found = std::ranges::find(table.columns, name, &Series::name);
  if (found == table.columns.end() || std::ranges::count(table.names, name) != 1) return "";
  std::erase(table.names, name);
  std::string unit;
  NumberBuffer buffer{};
  for (std::size_t row = 0; row < table.rows; ++row) {
    const std::string_view own = (*found)->text(row, buffer);
    if (unit.empty()) unit = own;
    if (!own.empty() && own != unit) {
      refuse("{}: a state has one unit of time, not {} and {}", (*found)->place(row), quote(unit),
             quote(own));
    }
  }
  return unit;
}

std::string key_text(const Columns& keys, std::size_t row) {
  Names cells;
  NumberBuffer buffer{};
  for (const SharedSeries& key : keys) cells.emplace_back(key->key(row, buffer));
  return quote_all(cells);
}

void refuse_repeated_key(const Columns& keys, std::size_t row) {
  refuse("{}: the key {} has an earlier row", keys.front()->place(row), key_text(keys, row));
}

// Renaming a folder's files one by one could leave some columns new and others old.
void replace_table(OutputTable table) {
  if (is_stream(table.path)) refuse("cannot save to {}: it is not a file", table.path.string());
  if (is_csv(table.path) || !fs::is_directory(table.path)) return write_tables({&table, 1});

  const fs::path folder = fs::canonical(table.path);
  const std::vector<fs::path> others = other_files(folder, table.header);
  if (access(folder.c_str(), W_OK) != 0) cannot_write(folder);
  Staging staging;  // It is never committed, so it removes whichever folder ends up in it.
  table.path = staging.stage(folder.parent_path() / ".scanjit-new");
  write_tables({&table, 1});
  for (const fs::directory_entry& column : fs::directory_iterator(table.path)) {
    std::error_code absent;
    const fs::file_status old = fs::status(folder / column.path().filename(), absent);
    store(column, folder);
    if (!absent) fs::permissions(column, old.permissions());
  }
  for (const fs::path& other : others) fs::create_hard_link(other, table.path / other.filename());
  fs::permissions(table.path, fs::status(folder).permissions());
  store(table.path, folder);
  if (renameat2(AT_FDCWD, table.path.c_str(), AT_FDCWD, folder.c_str(), RENAME_EXCHANGE) != 0)
    cannot_write(folder);
}

}  // namespace scanjit::files
