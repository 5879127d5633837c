// Gathers a CSV file's cells into columns.
#include <algorithm>

#include "engine/files/csv.hpp"
#include "engine/files/csv_layout.hpp"
#include "engine/files/csv_splitter.hpp"
#include "engine/files/figures.hpp"
#include "engine/files/wording.hpp"

namespace scanjit::files {
namespace {

Names read_header(Splitter& splitter, const Dialect& dialect, Table& table) {
  bool titled = false;
  for (Cells record; !splitter.done();) {
    const std::size_t line = splitter.line();
    splitter.read_record(record);
    if (filled(record) == 0) continue;
    if (line < table.header_line) {
      titled = true;
      continue;
    }
    table.header_line = line;
    if (titled) table.warn(line, "this line is read as the header; the text above it is left out");
    table.header_has_values = std::ranges::any_of(record, is_value);
    return {record.begin(), record.end()};
  }
  refuse("{} is empty{}; its first line should name the columns", table.origin,
         dialect.skip > 0 || dialect.skip_footer > 0 ? " but for the lines that are skipped" : "");
}

/// Delimiters may end every row and not the header, or the header alone. Where only some rows have
/// more cells, one of them may hold a delimiter that was not quoted.
bool suits_header(const Cells& first_row, const Names& names) {
  return fits(first_row, names.size()) || fits({names.begin(), names.end()}, first_row.size());
}

std::vector<Cells> read_rows(Splitter& splitter, Document& document, Table& table) {
  Progress progress(document.watcher, "Splitting rows", document.text.size());
  std::vector<Cells> columns(table.names.size());
  std::vector<std::size_t> dropped;
  std::size_t width = columns.size();
  for (Cells record; !splitter.done();) {
    const std::size_t line = splitter.line();
    splitter.read_record(record);
    // With one column, a blank line is how an empty cell is written.
    if (columns.size() > 1 && trim(record.front()).empty() && filled(record) == 0) {
      if (record.size() > 1) dropped.push_back(line);
      continue;
    }
    if (document.lines.empty() && suits_header(record, table.names)) width = record.size();
    if (record.size() != width ||
        filled(std::span(record).subspan(std::min(width, columns.size()))) > 0) {
      const bool as_header = record.size() == columns.size();
      const std::size_t cells = as_header ? width : record.size();
      refuse(
          "{}:{}: this row has {}, but {} has {}{}", table.origin,
          as_header ? document.lines.front() : line, count_of(cells, "cell"),
          document.dialect.columns.empty() ? "the header" : "--columns", columns.size(),
          splitter.done() && cells < columns.size() ? "; if it is a note, give --skip-footer" : "");
    }
    record.resize(columns.size());
    if (document.semicolons && !document.decimal_commas) {
      document.decimal_commas = std::ranges::any_of(record, has_decimal_comma);
    }
    document.lines.push_back(line);
    for (std::size_t i = 0; i < record.size(); ++i) columns[i].push_back(record[i]);
    progress.reach(document.text.size() - splitter.left());
  }
  if (!dropped.empty()) {
    table.warn(dropped.front(), fmt::format("leaving out {} in which every cell is empty",
                                            count_of(dropped.size(), "row")));
  }
  return columns;
}

/// Editors leave blank lines at the end of a file, but with one column an empty cell looks the
/// same.
void warn_of_blank_ending(std::string_view ending, std::size_t last_line, Table& table) {
  const auto blank =
      std::max(std::ranges::count(ending, '\n'), std::ranges::count(ending, '\r')) - 1;
  if (blank <= 0 || table.names.size() != 1) return;
  table.warn(last_line + 1,
             fmt::format("leaving out {} at the end; for a row whose cell is empty, write \"\"",
                         count_of(static_cast<std::size_t>(blank), "blank line")));
}

/// They need not be CSV.
void drop_last_lines(std::string& text, std::size_t count) {
  for (; count > 0 && !text.empty(); --count) {
    // `npos` wraps to 0.
    text.erase(text.find_last_not_of(" \t\r\n") + 1);
    text.erase(text.find_last_of("\r\n") + 1);
    text.erase(text.find_last_not_of("\r\n") + 1);
  }
}

}  // namespace

Table parse_csv(std::string name, std::string text, const Names& wanted, const Dialect& dialect,
                const Watcher& watcher) {
  if (text.find('\0') != std::string::npos) {
    refuse(
        "{} is UTF-16 or binary. For UTF-16, give --encoding utf-16. INPUT is a CSV file, or a "
        "folder of .npy files",
        name);
  }
  drop_last_lines(text, dialect.skip_footer);
  const Layout layout = find_layout(text, wanted, dialect);
  const std::string ending = text.substr(text.find_last_not_of("\r\n") + 1);
  // One column needs no delimiter, so its file shows no custom.
  const bool semicolons = layout.delimiter == ';' && text.find(';') != std::string::npos;
  const auto document = std::make_shared<Document>(Document{.name = name,
                                                            .text = std::move(text),
                                                            .semicolons = semicolons,
                                                            .watcher = watcher,
                                                            .dialect = dialect});
  Splitter splitter(document->name, document->text, layout.delimiter);
  Table table{.origin = std::move(name), .header_line = layout.header_line};
  splitter.skip_lines(dialect.skip.value_or(0));
  table.names = dialect.columns.empty() ? read_header(splitter, dialect, table) : dialect.columns;
  std::vector<Cells> columns = read_rows(splitter, *document, table);
  warn_of_blank_ending(ending, splitter.line(), table);
  table.rows = document->lines.size();
  table.shape = {table.rows};
  for (std::size_t i = 0; i < columns.size(); ++i) {
    table.columns.push_back(text_series(table.names[i], std::move(columns[i]), document));
  }
  return table;
}

}  // namespace scanjit::files
