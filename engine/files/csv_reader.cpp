// Finds a CSV file's delimiter and header, and gathers its cells into columns.
#include <algorithm>
#include <tuple>

#include "engine/files/csv.hpp"
#include "engine/files/csv_splitter.hpp"
#include "engine/files/wording.hpp"

namespace scanjit::files {
namespace {

std::size_t filled(const Cells& record) {
  return std::ranges::count_if(record, [](std::string_view cell) { return !trim(cell).empty(); });
}

struct Record {
  std::size_t line = 0;
  Cells cells{};
  bool after_blank = false;
};

/// The first few that are not blank.
std::vector<Record> sample_records(std::string& text, char delimiter) {
  constexpr std::size_t kMost = 50;
  std::vector<Record> records;
  Splitter splitter("", text, delimiter);
  try {
    for (Record record; !splitter.done() && records.size() < kMost;) {
      record.line = splitter.line();
      splitter.read_record(record.cells);
      const bool blank = filled(record.cells) == 0;
      if (!blank) records.push_back(record);
      record.after_blank = blank;
    }
  } catch (const Error&) {
    // The delimiter is the wrong one, or else reading the whole file will report this.
  }
  return records;
}

struct Layout {
  char delimiter = ',';
  std::size_t header_line = 0;
};

/// The header is the record with the most wanted names; then one as wide as the next; then the
/// widest. A record after the first has to prove itself, since what precedes it is dropped: it
/// has a wanted name, and stands apart by a blank line or by being fuller than those before.
Layout find_layout(std::string_view text, const Names& wanted) {
  constexpr std::size_t kSample = 1 << 20;
  Layout layout;
  std::tuple<std::size_t, bool, std::size_t> best{};
  for (const char delimiter : {',', ';', '\t', '|'}) {
    std::string sample(text.substr(0, kSample));
    const std::vector<Record> records = sample_records(sample, delimiter);
    std::size_t fullest = 0;
    for (std::size_t i = 0; i < records.size(); ++i) {
      const auto& [line, cells, after_blank] = records[i];
      const std::size_t named = std::ranges::count_if(wanted, [&](const std::string& name) {
        return std::ranges::find(cells, fold_name(name), fold_name) != cells.end();
      });
      const bool apart = after_blank || fullest <= 1 || filled(cells) > fullest;
      // Where no name matches, the message should list the header's, not a title's.
      const bool under_title = fullest == 1 && filled(cells) > 2;
      const bool even = i + 1 == records.size() || records[i + 1].cells.size() == cells.size();
      const std::tuple score(named, even && (named > 0 || cells.size() > 1), cells.size());
      const bool eligible = i == 0 || (named > 0 && apart) || (under_title && !wanted.empty());
      if (eligible && score > best) {
        best = score;
        layout = {delimiter, line};
      }
      fullest = std::max(fullest, filled(cells));
    }
  }
  return layout;
}

Names read_header(Splitter& splitter, Table& table) {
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
    return {record.begin(), record.end()};
  }
  refuse("{} is empty; its first line should name the columns", table.origin);
}

std::vector<Cells> read_rows(Splitter& splitter, Document& document, Table& table) {
  Progress progress(document.watcher, "Splitting rows", document.text.size());
  std::vector<Cells> columns(table.names.size());
  std::vector<std::size_t> dropped;
  for (Cells record; !splitter.done();) {
    const std::size_t line = splitter.line();
    splitter.read_record(record);
    // With one column, a blank line is how an empty cell is written.
    if (columns.size() > 1 && trim(record.front()).empty() && filled(record) == 0) {
      if (record.size() > 1) dropped.push_back(line);
      continue;
    }
    if (record.size() != columns.size()) {
      refuse("{}:{}: this row has {}, but the header has {}", table.origin, line,
             count_of(record.size(), "cell"), columns.size());
    }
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

}  // namespace

Table parse_csv(std::string name, std::string text, const Names& wanted, const Watcher& watcher) {
  if (text.find('\0') != std::string::npos) {
    refuse(
        "{} is UTF-16 or binary. For UTF-16, give --encoding utf-16. INPUT is a CSV file, or a "
        "folder of .npy files",
        name);
  }
  const Layout layout = find_layout(text, wanted);
  const std::string ending = text.substr(text.find_last_not_of("\r\n") + 1);
  const auto document = std::make_shared<Document>(Document{.name = name,
                                                            .text = std::move(text),
                                                            .semicolons = layout.delimiter == ';',
                                                            .watcher = watcher});
  Splitter splitter(document->name, document->text, layout.delimiter);
  Table table{.origin = std::move(name), .header_line = layout.header_line};
  table.names = read_header(splitter, table);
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
