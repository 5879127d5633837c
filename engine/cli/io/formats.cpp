// Chooses the reader and the writer for a path, and handles folders of columns.
#include "engine/cli/io/formats.hpp"

#include <algorithm>
#include <set>

#include "engine/cli/failure.hpp"
#include "engine/cli/io/csv.hpp"
#include "engine/cli/io/npy.hpp"
#include "engine/cli/io/staging.hpp"
#include "engine/cli/wording.hpp"

namespace scanjit::cli {
namespace {

namespace fs = std::filesystem;
using Names = std::vector<std::string>;

/// A path that cannot be examined has no type. Opening it then says why.
fs::file_status status_of(const fs::path& path) {
  std::error_code unknown;
  return fs::status(path, unknown);
}

bool same_file(const fs::path& a, const fs::path& b) {
  std::error_code missing;
  return fs::equivalent(a, b, missing);
}

bool contains(const Names& names, const std::string& name) {
  return std::ranges::find(names, name) != names.end();
}

Names columns_in(const fs::path& folder) {
  std::error_code error;
  Names names;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    const std::string name = entry.path().stem();
    if (entry.path().extension() == ".npy" && !name.starts_with('.')) names.push_back(name);
  }
  if (error) refuse("cannot read {}: {}", folder.string(), error.message());
  std::ranges::sort(names);
  return names;
}

Table read_folder(const fs::path& folder, const Selection& selection) {
  Table table{.origin = folder, .names = columns_in(folder)};
  const bool all = selection.all || selection.columns.empty();
  for (const std::string& name : table.names) {
    const fs::path path = folder / (name + ".npy");
    const bool along = all && !same_file(path, selection.not_a_column);
    if (!along && !contains(selection.columns, name)) continue;
    const Array values = read_npy(path);
    if (!table.columns.empty() && values.size() != table.rows) {
      refuse("{}: column {} has {}, but {} has {}", table.origin, quote(name),
             count_of(values.size(), "row"), quote(table.columns.front()->name()), table.rows);
    }
    table.rows = values.size();
    table.columns.push_back(array_series(name, values, path));
  }
  if (table.columns.empty() && selection.columns.empty()) {
    refuse("{} has no COLUMN.npy file to give the number of rows", table.origin);
  }
  return table;
}

Names names_of(const Columns& columns) {
  Names names;
  for (const auto& column : columns) names.push_back(column->name());
  return names;
}

/// Adds `_out` to each name that is `taken`, until it is unique.
Names avoiding(Names names, const Names& taken) {
  std::set<std::string> used(taken.begin(), taken.end());
  used.insert(names.begin(), names.end());
  for (std::string& name : names) {
    if (!contains(taken, name)) continue;
    while (!used.insert(name).second) name += "_out";
  }
  return names;
}

void write_as_csv(const fs::path& output, const Table& input, const Columns& outputs) {
  Names header = names_of(input.columns);
  for (const std::string& name : avoiding(names_of(outputs), header)) header.push_back(name);
  Columns columns = input.columns;
  columns.insert(columns.end(), outputs.begin(), outputs.end());
  const auto write = [&](OutputFile file) {
    write_csv(std::move(file), header, columns, input.rows);
  };

  if (output == "-") return write(OutputFile::standard_output());
  if (fs::is_other(status_of(output))) return write({output, output});  // A pipe or a device.
  Staging staging;
  write({staging.stage(output), output});
  staging.commit();
}

/// A new folder appears whole. One that exists keeps its other files.
void write_as_folder(const fs::path& folder, const Table& input, const Columns& outputs) {
  const fs::file_status status = status_of(folder);
  if (fs::exists(status) && !fs::is_directory(status)) {
    throw BadUsage(fmt::format("{} is not a folder, and does not end in .csv", folder.string()));
  }
  const Names names =
      avoiding(names_of(outputs), same_file(folder, input.origin) ? input.names : Names{});

  Staging staging;
  fs::path fresh;
  if (!fs::exists(status)) {
    fresh = staging.stage(folder);
    fs::create_directory(fresh);
  }
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const std::string file = names[i] + ".npy";
    const fs::path path = fresh.empty() ? staging.stage(folder / file) : fresh / file;
    write_npy({path, folder / file}, *outputs[i]->array());
  }
  staging.commit();
}

}  // namespace

Table read_table(const fs::path& input, const Selection& selection) {
  if (input == "-") return read_csv(InputFile::standard_input());
  if (fs::is_directory(status_of(input))) return read_folder(input, selection);
  return read_csv(InputFile(input));
}

bool repeats_input(const fs::path& output) {
  return output == "-" || output.extension() == ".csv" || output.extension() == ".CSV";
}

void write_result(const fs::path& output, const Table& input, const Columns& outputs) {
  if (repeats_input(output)) return write_as_csv(output, input, outputs);
  write_as_folder(output, input, outputs);
}

}  // namespace scanjit::cli
