// Tries each delimiter on the first records, and each of those as the header.
#include "engine/files/csv_layout.hpp"

#include <algorithm>
#include <tuple>

#include "engine/files/csv_splitter.hpp"
#include "engine/files/figures.hpp"

namespace scanjit::files {
namespace {

struct Record {
  std::size_t line = 0;
  Cells cells{};
  bool after_blank = false;
};

/// The first few that are not blank.
std::vector<Record> sample_records(std::string& text, char delimiter, std::size_t skip) {
  constexpr std::size_t kMost = 50;
  std::vector<Record> records;
  Splitter splitter("", text, delimiter);
  splitter.skip_lines(skip);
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

std::size_t count_named(const Cells& cells, const Names& wanted) {
  return std::ranges::count_if(wanted, [&](const std::string& name) {
    return std::ranges::find(cells, fold_name(name), fold_name) != cells.end();
  });
}

/// Whether the rows below are as wide as the header, or all end in delimiters that it lacks.
bool is_even(const Cells& header, std::span<const Record> below) {
  return below.empty() || below.front().cells.size() == header.size() ||
         std::ranges::all_of(below,
                             [&](const Record& row) { return fits(row.cells, header.size()); });
}

/// Whether words give way to values here, as they do only under a header.
bool starts_values(const Cells& header, std::span<const Record> below) {
  return std::ranges::none_of(header, is_value) && !below.empty() &&
         std::ranges::any_of(below.front().cells, is_value);
}

}  // namespace

// The header is the record with the most wanted names; then one as wide as the next; then the
// widest. A record after the first has to prove itself, since what precedes it is dropped: it has a
// wanted name, and stands apart by a blank line, by being fuller than those before, or by having
// more of those names and the first values under it.
Layout find_layout(std::string_view text, const Names& wanted, const Dialect& dialect) {
  constexpr std::size_t kSample = 1 << 20;
  const bool search = !dialect.skip && dialect.columns.empty();
  Layout layout;
  std::tuple<std::size_t, bool, std::size_t> best{};
  for (const char delimiter : {',', ';', '\t', '|'}) {
    std::string sample(text.substr(0, kSample));
    const std::vector<Record> records = sample_records(sample, delimiter, dialect.skip.value_or(0));
    std::size_t fullest = 0;
    std::size_t most_named = 0;
    for (std::size_t i = 0; i < records.size() && (search || i == 0); ++i) {
      const auto& [line, cells, after_blank] = records[i];
      const std::span below = std::span(records).subspan(i + 1);
      const std::size_t named = dialect.columns.empty() ? count_named(cells, wanted)
                                : cells.size() > 1 && fits(cells, dialect.columns.size()) ? 1
                                                                                          : 0;
      const bool apart = after_blank || fullest <= 1 || filled(cells) > fullest ||
                         (named > most_named && starts_values(cells, below));
      // Where no name matches, the message should list the header's, not a title's.
      const bool under_title = fullest == 1 && filled(cells) > 2;
      const std::tuple score(named, is_even(cells, below) && (named > 0 || cells.size() > 1),
                             cells.size());
      const bool eligible = i == 0 || (named > 0 && apart) || (under_title && !wanted.empty());
      if (eligible && score > best) {
        best = score;
        layout = {delimiter, line};
      }
      fullest = std::max(fullest, filled(cells));
      most_named = std::max(most_named, named);
    }
  }
  return layout;
}

std::size_t filled(std::span<const std::string_view> record) {
  return std::ranges::count_if(record, [](std::string_view cell) { return !trim(cell).empty(); });
}

bool fits(const Cells& record, std::size_t width) {
  return record.size() >= width && filled(std::span(record).subspan(width)) == 0;
}

bool is_value(std::string_view cell) {
  const std::optional<Figure> figure = split_figure(cell);
  return (figure && (figure->plain('.') || figure->plain(','))) || is_time(cell);
}

}  // namespace scanjit::files
