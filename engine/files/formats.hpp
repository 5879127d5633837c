// What the paths INPUT and OUTPUT mean: a CSV file, a standard stream or a folder of .npy files.
#pragma once

#include <filesystem>
#include <optional>

#include "engine/files/dialect.hpp"
#include "engine/files/progress.hpp"
#include "engine/files/table.hpp"
#include "scanjit/analysis.hpp"

namespace scanjit::files {

/// What to read. A folder may hold files that have nothing to do with this run.
struct Selection {
  Names columns{};  ///< With none, all are read, to count the rows.
  bool all = false;
  std::vector<std::filesystem::path> not_columns{};
  bool along_axis = false;  ///< Then the columns may broadcast,
  Names keys{};             ///< and these have a value for each step of the axis.
  Dialect dialect{};
  Watcher watcher{};
};

Table read_table(const std::filesystem::path& input, const Selection& selection);
/// The types of a folder's columns of numbers or of times. Text has none.
std::vector<Field> stored_types(const std::filesystem::path& input);

bool is_folder(const std::filesystem::path& input);
bool is_csv(const std::filesystem::path& output);
/// Whether it is standard output, a pipe or the like, which cannot be replaced as a whole.
bool is_stream(const std::filesystem::path& output);
/// Whether two paths lead to one place, which need not exist yet.
bool same_place(const std::filesystem::path& a, const std::filesystem::path& b);
/// Adds `_out` to each name that is `taken` or repeats an earlier one, until it is unique.
Names unique_names(Names names, const Names& taken);

/// A table to be written.
struct OutputTable {
  std::filesystem::path path{};
  Names header{};
  Columns columns{};
  /// Of the columns. In a folder, one of another size is written with one dimension.
  Shape shape{};
};

/// Writes all of them or, except to a stream, nothing. `before_commit` is the last chance to throw.
void write_tables(std::span<const OutputTable> tables, const Watcher& watcher = {},
                  const std::function<void()>& before_commit = {});

}  // namespace scanjit::files
