// Chooses the reader and the writer for a path, and handles folders of columns.
#include "engine/files/formats.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <set>

#include "engine/files/csv.hpp"
#include "engine/files/encoding.hpp"
#include "engine/files/failure.hpp"
#include "engine/files/npy.hpp"
#include "engine/files/staging.hpp"
#include "engine/files/wording.hpp"

namespace scanjit::files {
namespace {

namespace fs = std::filesystem;

/// A path that cannot be examined has no type. Opening it then says why.
fs::file_status status_of(const fs::path& path) {
  std::error_code unknown;
  return fs::status(path, unknown);
}

Names columns_in(const fs::path& folder) {
  std::error_code error;
  Names names;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    const std::string name = entry.path().stem();
    const bool column = entry.path().extension() == ".npy" && !name.starts_with('.');
    if (column && !fs::is_other(status_of(entry))) names.push_back(name);
  }
  if (error) refuse("cannot read {}: {}", folder.string(), error.message());
  std::ranges::sort(names);
  return names;
}

void add_column(Table& table, const NpyColumn& column) {
  if (!table.columns.empty() && column.shape != table.shape) {
    const bool flat = column.shape.size() == 1 && table.shape.size() == 1;
    refuse("{}: column {} has {}, but {} has {}", table.origin, quote(column.series->name()),
           flat ? count_of(column.shape.front(), "row") : "the shape " + shape_text(column.shape),
           quote(table.columns.front()->name()),
           flat ? std::to_string(table.rows) : shape_text(table.shape));
  }
  table.rows = column.series->size();
  table.shape = column.shape;
  table.columns.push_back(column.series);
}

/// Widens the table to what its columns broadcast to.
void add_array(Table& table, const NpyColumn& column, bool is_key) {
  const Shape before = table.shape;
  const Shape& own = table.own_shapes[column.series->name()] = column.shape;
  table.columns.push_back(column.series);
  if (is_key) return;
  if (own.size() > before.size())
    table.shape.insert(table.shape.begin(), own.size() - before.size(), 1);
  for (auto size = table.shape.end() - std::ssize(own); const std::size_t wanted : own) {
    if (*size == 1) *size = wanted;
    if (*size++ == wanted || wanted == 1) continue;
    refuse("{}: column {} has the shape {}, but the others have {}, and they do not broadcast",
           table.origin, quote(column.series->name()), shape_text(own), shape_text(before));
  }
}

void settle_shape(Table& table) {
  if (table.shape.empty() && !table.columns.empty()) table.shape = table.own_shapes.begin()->second;
  std::erase_if(table.own_shapes, [&](const auto& own) { return own.second == table.shape; });
  table.rows = 1;
  for (const std::size_t size : table.shape) {
    if (__builtin_mul_overflow(table.rows, size, &table.rows)) throw std::bad_alloc();
  }
}

Table read_folder(const fs::path& folder, const Selection& selection) {
  const Dialect& dialect = selection.dialect;
  if (dialect.skip || dialect.skip_footer > 0 || !dialect.columns.empty() ||
      !dialect.missing.empty())
    refuse_usage(
        fmt::format("--skip, --skip-footer, --columns and --na are for CSV, but {} is a folder",
                    folder.string()));
  const Progress progress(selection.watcher, "Reading");
  Table table{.origin = folder,
              .names = columns_in(folder),
              .shape = selection.along_axis ? Shape{} : Shape{0}};
  const bool all = selection.all || selection.columns.empty();
  for (const std::string& name : table.names) {
    const fs::path path = folder / (name + ".npy");
    const auto is_this = [&](const fs::path& other) { return same_place(path, other); };
    const bool along = all && std::ranges::none_of(selection.not_columns, is_this);
    if (!along && std::ranges::count(selection.columns, name) == 0) continue;
    if (selection.along_axis) {
      add_array(table, read_npy(path, selection.dialect),
                std::ranges::count(selection.keys, name) > 0);
    } else {
      add_column(table, read_npy(path, selection.dialect));
    }
  }
  if (selection.along_axis && table.columns.empty()) table.shape = {0};
  if (selection.along_axis) settle_shape(table);
  if (table.columns.empty() && selection.columns.empty()) {
    refuse("{} has no COLUMN.npy file to give the number of rows", table.origin);
  }
  return table;
}

std::size_t rows_of(const OutputTable& table) {
  return std::reduce(table.shape.begin(), table.shape.end(), std::size_t{1}, std::multiplies{});
}

/// A new folder appears whole. One that exists keeps its other files.
void stage_folder(Staging& staging, const OutputTable& table) {
  const fs::path& folder = table.path;
  const fs::file_status status = status_of(folder);
  if (fs::exists(status) && !fs::is_directory(status)) {
    refuse_usage(fmt::format("{} is not a folder, and does not end in .csv", folder.string()));
  }
  fs::path fresh;
  if (!fs::exists(status)) {
    fresh = staging.stage(folder);
    fs::create_directory(fresh);
  }
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    const std::string file = table.header[i] + ".npy";
    if (file.starts_with('.') || file.find('/') != std::string::npos) {
      refuse("column {} cannot be a file in {}; write to a .csv file", quote(table.header[i]),
             folder.string());
    }
    const Series& column = *table.columns[i];
    const fs::path path = fresh.empty() ? staging.stage(folder / file) : fresh / file;
    write_npy({path, folder / file}, column,
              column.size() == rows_of(table) ? table.shape : Shape{column.size()});
  }
}

Table read_csv(const fs::path& input, const Selection& selection) {
  InputFile file = input == "-" ? InputFile::standard_input() : InputFile(input);
  std::string text = [&] {
    const Progress progress(file.is_terminal() ? Watcher() : selection.watcher, "Reading");
    return file.read_rest();
  }();
  if (const auto& encoding = selection.dialect.encoding)
    text = Recoder(*encoding, "UTF-8")(text, file.name());
  return parse_csv(file.name(), std::move(text), selection.columns, selection.dialect,
                   selection.watcher);
}

}  // namespace

Table read_table(const fs::path& input, const Selection& selection) {
  Table table = is_folder(input) ? read_folder(input, selection) : read_csv(input, selection);
  table.tick = selection.dialect.tick;
  return table;
}

std::vector<Field> stored_types(const fs::path& input) {
  std::vector<Field> types;
  for (const std::string& name : is_folder(input) ? columns_in(input) : Names{}) {
    if (const auto type = peek_npy(input / (name + ".npy"))) types.push_back({name, *type});
  }
  return types;
}

bool is_folder(const fs::path& input) { return input != "-" && fs::is_directory(status_of(input)); }

bool is_csv(const fs::path& output) {
  return output == "-" || fold_name(output.extension().string()) == ".csv";
}

bool is_stream(const fs::path& output) {
  return output == "-" || (is_csv(output) && fs::is_other(status_of(output)));
}

bool same_place(const fs::path& a, const fs::path& b) {
  std::error_code unknown;
  const auto resolve = [&](const fs::path& path) {
    return fs::weakly_canonical(fs::absolute(path, unknown), unknown) / "";
  };
  return resolve(a) == resolve(b) && !unknown;
}

Names unique_names(Names names, const Names& taken) {
  const std::set<std::string> wished(names.begin(), names.end());
  std::set<std::string> used(taken.begin(), taken.end());
  for (std::string& name : names) {
    if (used.insert(name).second) continue;
    while (wished.contains(name) || !used.insert(name).second) name += "_out";
  }
  return names;
}

void write_tables(std::span<const OutputTable> tables, const Watcher& watcher,
                  const std::function<void()>& before_commit) {
  const auto write = [&](const OutputTable& table, OutputFile file) {
    write_csv(std::move(file), table.header, table.columns, rows_of(table), watcher);
  };
  Staging staging;
  for (const OutputTable& table : tables) {
    if (is_stream(table.path)) continue;
    if (is_csv(table.path)) {
      write(table, {staging.stage(table.path), table.path});
    } else {
      stage_folder(staging, table);
    }
  }
  // Before the commit, so that a saved state never gets ahead of the rows that were delivered.
  for (const OutputTable& table : tables) {
    if (!is_stream(table.path)) continue;
    write(table,
          table.path == "-" ? OutputFile::standard_output() : OutputFile(table.path, table.path));
  }
  staging.commit(before_commit);
}

}  // namespace scanjit::files
