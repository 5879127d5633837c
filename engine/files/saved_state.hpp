// A state that is saved between runs: a table with the keys, the state variables and `started`.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "engine/files/formats.hpp"

namespace scanjit::files {

struct StateField {
  std::string name{};
  std::optional<Type> type{};  ///< None for text.
  bool is_started = false;
};

/// Renames those that would clash with a key or with each other.
void name_apart(std::span<StateField> fields, const Names& key_names);

struct SavedColumns {
  std::size_t rows = 0;
  Columns keys{};    ///< None where one row stands for every key.
  Columns values{};  ///< As the fields, and of their types.
};

/// Refuses a table with any other column, or that lacks any but `started`.
SavedColumns saved_columns(Table table, const Names& key_names, std::span<const StateField> fields);

/// What a state calls the column that has the unit of its operator's times. `entry` may be empty.
std::string time_unit_name(std::string_view entry, const Names& key_names,
                           std::span<const StateField> fields);
/// Takes that column out of the table, and gives the one unit in it. That is empty if there is
/// none.
std::string take_time_unit(Table& table, const std::string& name);

/// A row's key, for a message.
std::string key_text(const Columns& keys, std::size_t row);
[[noreturn]] void refuse_repeated_key(const Columns& keys, std::size_t row);

/// Like `write_tables`, but a folder that exists is also replaced in one step.
void replace_table(OutputTable table);

}  // namespace scanjit::files
