// Splits CSV text into cells, which stay views of that text.
#include <cstring>
#include <set>

#include "engine/cli/failure.hpp"
#include "engine/cli/io/csv.hpp"
#include "engine/cli/wording.hpp"

namespace scanjit::cli {
namespace {

using Cells = std::vector<std::string_view>;

/// What the columns of one file share.
struct Document {
  std::string name{};
  std::string text{};
  std::vector<std::size_t> lines{};  ///< The line on which each row starts.
};

class TextSeries final : public Series {
 public:
  TextSeries(std::string name, Cells cells, std::shared_ptr<const Document> document)
      : Series(std::move(name)), cells_(std::move(cells)), document_(std::move(document)) {}

  [[nodiscard]] Array as(Type type) const override {
    Array result(type, cells_.size());
    const std::size_t size = size_of(type);
    for (std::size_t row = 0; row < cells_.size(); ++row) {
      std::memcpy(static_cast<char*>(result.data()) + (row * size), parse(row, type).data(), size);
    }
    return result;
  }

  [[nodiscard]] std::string_view text(std::size_t row, NumberBuffer& /*buffer*/) const override {
    return cells_[row];
  }

  [[nodiscard]] bool equal(std::size_t row, std::size_t other) const override {
    return cells_[row] == cells_[other];
  }

 private:
  [[nodiscard]] Scalar parse(std::size_t row, Type type) const {
    const std::string_view cell = cells_[row];
    const bool empty = trim(cell).empty();
    if (const std::optional<Scalar> value = parse_scalar(empty ? "nan" : cell, type)) return *value;
    refuse("{}:{}: column {}: {}", document_->name, document_->lines[row], quote(name()),
           empty ? fmt::format("the cell is empty, and {} has no NaN", to_string(type))
                 : why_unreadable(cell, type));
  }

  Cells cells_;
  std::shared_ptr<const Document> document_;
};

/// Reads records from a document. Quoted cells are unquoted in place.
class Splitter {
 public:
  explicit Splitter(Document& document)
      : name_(document.name), at_(document.text.data()), end_(at_ + document.text.size()) {
    constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
    if (document.text.starts_with(kByteOrderMark)) at_ += kByteOrderMark.size();
    while (end_ != at_ && is_line_end(end_[-1])) --end_;
  }

  [[nodiscard]] bool done() const { return at_ == end_; }
  [[nodiscard]] std::size_t line() const { return line_; }

  void skip_blank_lines() {
    while (!done() && is_line_end(*at_)) take();
  }

  void read_record(Cells& cells) {
    cells.clear();
    do {
      cells.push_back(next_is('"') ? quoted_cell() : plain_cell());
    } while (!done() && take() == ',');
    if (at_[-1] == '\r' && next_is('\n')) take();
  }

 private:
  static bool is_line_end(char c) { return c == '\n' || c == '\r'; }
  [[nodiscard]] bool next_is(char c) const { return !done() && *at_ == c; }
  [[nodiscard]] bool at_cell_end() const { return done() || *at_ == ',' || is_line_end(*at_); }

  char take() {
    const char c = *at_++;
    if (c == '\n' || (c == '\r' && !next_is('\n'))) ++line_;
    return c;
  }

  std::string_view plain_cell() {
    const char* const first = at_;
    while (!at_cell_end()) ++at_;
    return {first, at_};
  }

  std::string_view quoted_cell() {
    const std::size_t opened_on = line_;
    char* const first = ++at_;
    char* last = first;
    while (true) {
      if (done()) refuse("{}:{}: a quote opens here and never closes", name_, opened_on);
      const char c = take();
      if (c == '"') {
        if (!next_is('"')) break;
        take();
      }
      *last++ = c;
    }
    if (!at_cell_end()) {
      refuse("{}:{}: text follows a closing quote; a quote inside a cell is written twice", name_,
             line_);
    }
    return {first, last};
  }

  std::string_view name_;
  char* at_;
  char* end_;
  std::size_t line_ = 1;
};

std::vector<std::string> read_header(Splitter& splitter, const std::string& file) {
  splitter.skip_blank_lines();
  if (splitter.done()) refuse("{} is empty; its first line should name the columns", file);
  const std::size_t line = splitter.line();
  Cells names;
  splitter.read_record(names);
  std::set<std::string_view> seen;
  for (const std::string_view name : names) {
    if (!seen.insert(name).second)
      refuse("{}:{}: two columns are named {}", file, line, quote(name));
  }
  return {names.begin(), names.end()};
}

}  // namespace

Table read_csv(InputFile file) {
  const auto document = std::make_shared<Document>(Document{file.name(), file.read_rest()});
  if (document->text.find('\0') != std::string::npos) {
    refuse("{} is binary or UTF-16; INPUT is a CSV file in UTF-8, or a folder of .npy files",
           file.name());
  }
  Splitter splitter(*document);
  Table table{.origin = file.name(), .names = read_header(splitter, file.name())};

  std::vector<Cells> columns(table.names.size());
  for (Cells record; !splitter.done(); ++table.rows) {
    // With one column, a blank line is how an empty cell is written.
    if (columns.size() > 1) splitter.skip_blank_lines();
    document->lines.push_back(splitter.line());
    splitter.read_record(record);
    if (record.size() != columns.size()) {
      refuse("{}:{}: this row has {}, but the header has {}", file.name(), document->lines.back(),
             count_of(record.size(), "cell"), columns.size());
    }
    for (std::size_t i = 0; i < record.size(); ++i) columns[i].push_back(record[i]);
  }
  for (std::size_t i = 0; i < columns.size(); ++i) {
    table.columns.push_back(
        std::make_shared<TextSeries>(table.names[i], std::move(columns[i]), document));
  }
  return table;
}

}  // namespace scanjit::cli
