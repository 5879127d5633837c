// Writes CSV, quoting only the cells that need it.
#include <algorithm>

#include "engine/files/csv.hpp"

namespace scanjit::files {
namespace {

/// Each cell is followed by a comma; the row's last one then becomes the end of the line.
void append_cell(std::string& text, std::string_view cell) {
  const auto is_special = [](char c) { return c == ',' || c == '"' || c == '\n' || c == '\r'; };
  if (std::ranges::none_of(cell, is_special)) {
    text += cell;
  } else {
    text += '"';
    for (const char c : cell) text.append(c == '"' ? 2 : 1, c);
    text += '"';
  }
  text += ',';
}

}  // namespace

void write_csv(OutputFile file, std::span<const std::string> header, const Columns& columns,
               std::size_t rows, const Watcher& watcher) {
  Progress progress(file.is_terminal() ? Watcher() : watcher, "Writing", rows);
  constexpr std::size_t kBlock = 1 << 16;
  std::string text;
  for (const std::string& name : header) append_cell(text, name);
  text.back() = '\n';

  NumberBuffer buffer{};
  for (std::size_t row = 0; row < rows; ++row) {
    if (text.size() >= kBlock) {
      file.write(text);
      text.clear();
      progress.reach(row);
    }
    const std::size_t start = text.size();
    for (const auto& column : columns) append_cell(text, column->text(row, buffer));
    if (text.size() == start + 1) text.insert(start, "\"\"");  // Readers skip a blank line.
    text.back() = '\n';
  }
  file.write(text);
  file.close();
}

}  // namespace scanjit::files
