// Reads a column of text as numbers. Where `1,234` or `1.234` could be two numbers, it refuses.
#include "engine/files/text.hpp"

#include <algorithm>
#include <cstring>

#include "engine/files/failure.hpp"
#include "engine/files/figures.hpp"
#include "engine/files/time_series.hpp"
#include "engine/files/wording.hpp"

namespace scanjit::files {
namespace {

using Row = std::optional<std::size_t>;

bool is_nan(std::string_view cell) { return std::isnan(parse_number<double>(cell).value_or(0)); }

/// Whether it is a number for a program, or no number at all.
bool is_bare(std::string_view cell, bool may_have_point) {
  return std::ranges::all_of(cell, [&](char c) {
    return (c >= '0' && c <= '9') || c == '-' || (c == '.' && may_have_point);
  });
}

class TextSeries final : public Series {
 public:
  TextSeries(std::string name, Cells cells, std::shared_ptr<const Document> document)
      : Series(std::move(name), cells.size()),
        cells_(std::move(cells)),
        document_(std::move(document)) {
    for (const std::string& word : document_->dialect.missing) {
      if (const auto number = parse_number<double>(word)) missing_numbers_.push_back(*number);
    }
  }

  [[nodiscard]] Values read(Type type) const override {
    Progress progress(document_->watcher, "Reading column " + quote(name()), size());
    const char decimal = decimal_mark(survey());
    Values values{Array(type, size())};
    const std::size_t width = size_of(type);
    const std::optional<Scalar> nan = parse_scalar("nan", type);
    for (std::size_t row = 0; row < size(); ++row) {
      std::optional<Scalar> value = parse(row, type, decimal);
      if (!value && !nan) values.nulls.push_back(row);
      if (!value) value = nan.value_or(0);
      std::memcpy(static_cast<char*>(values.array.data()) + (row * width), value->data(), width);
      progress.reach(row);
    }
    return values;
  }

  [[nodiscard]] SharedSeries times() const override {
    if (!times_) {
      times_ = read_times(*this, document_->dialect.dates,
                          [document = document_, name = name()](std::size_t row) {
                            return document->place(name, row);
                          });
    }
    return *times_;
  }

  [[nodiscard]] bool is_null(std::size_t row) const override {
    const std::string_view cell = trim(cells_[row]);
    const bool numeral = !cell.empty() && cell.front() >= '0' && cell.front() <= '9';
    return is_declared_missing(cell) || (!numeral && (is_missing(cell) || is_nan(cell)));
  }

  [[nodiscard]] std::string_view text(std::size_t row, NumberBuffer& /*buffer*/) const override {
    return cells_[row];
  }

  [[nodiscard]] std::string_view key(std::size_t row, NumberBuffer& /*buffer*/) const override {
    return key(row);
  }

  [[nodiscard]] KeyColumn as_key() const override {
    return {TextColumn{size(), [this](std::size_t row) { return key(row); }}};
  }

  [[nodiscard]] std::string place(std::size_t row) const override {
    return document_->place(name(), row);
  }

 private:
  /// The first rows that show something of how the column is written.
  struct Survey {
    Row point{};        ///< It can only be read with a decimal point,
    Row comma{};        ///< or only with a decimal comma.
    Row maybe_point{};  ///< Such as `1.234`,
    Row maybe_comma{};  ///< and `1,234`.
    Row percent{};
    Row not_percent{};  ///< And not zero.
    std::string_view currency{};
  };

  /// `NA` may be a name, so only what the user calls missing is the empty key.
  [[nodiscard]] std::string_view key(std::size_t row) const {
    return is_declared_missing(cells_[row]) ? "" : cells_[row];
  }

  [[nodiscard]] bool is_declared_missing(std::string_view cell) const {
    const Names& words = document_->dialect.missing;
    if (words.empty()) return false;
    if (std::ranges::count(words, trim(cell), trim) > 0) return true;
    // -999 is also written -999.0. Large integers that round to one double stay apart.
    const auto number = missing_numbers_.empty() ? std::nullopt : parse_number<double>(cell);
    return number && std::ranges::count(missing_numbers_, *number) > 0 &&
           (std::abs(*number) < 0x1p53 || std::abs(*number) > 0x1p64);
  }

  [[nodiscard]] Survey survey() const {
    Survey seen;
    for (std::size_t row = 0; row < size(); ++row) {
      if (seen.not_percent && is_bare(cells_[row], seen.point.has_value())) continue;
      const std::optional<Figure> figure = split_figure(cells_[row]);
      if (!figure || is_declared_missing(cells_[row])) continue;
      const std::optional<std::string> with_point = figure->plain('.');
      const std::optional<std::string> with_comma = figure->plain(',');
      if (!with_point && !with_comma) continue;
      const auto note = [&](Row& first, bool holds) {
        if (holds && !first) first = row;
      };
      const bool has_comma = figure->digits.find(',') != std::string_view::npos;
      const bool unclear = with_point && with_comma && with_point != with_comma;
      note(seen.point, !with_comma);
      note(seen.comma, !with_point);
      note(has_comma ? seen.maybe_comma : seen.maybe_point, unclear);
      note(seen.percent, figure->is_percent());
      note(seen.not_percent, !figure->is_percent() && figure->digits.find_first_of("123456789") !=
                                                          std::string_view::npos);
      if (!figure->has_currency()) continue;
      if (!seen.currency.empty() && seen.currency != figure->unit)
        refuse_cell(row, fmt::format("is in a column whose amounts are in {}", seen.currency));
      seen.currency = figure->unit;
    }
    if (seen.percent && seen.not_percent)
      refuse_cell(*seen.not_percent, "has no %, but is in a column of percentages");
    return seen;
  }

  [[nodiscard]] char decimal_mark(const Survey& seen) const {
    if (document_->dialect.decimal) return *document_->dialect.decimal;
    if (seen.point && seen.comma)
      refuse_cell(std::max(*seen.point, *seen.comma),
                  "is in a column with both decimal commas and decimal points");
    if (seen.point || seen.comma) return seen.point ? '.' : ',';
    // What is left is the custom of the delimiter, which says nothing of how money was formatted.
    const bool bare = seen.currency.empty() && !(seen.maybe_point && seen.maybe_comma);
    const auto refuse_unclear = [&](std::size_t row, std::string_view mark) {
      refuse_cell(row,
                  fmt::format("may have a decimal {} or a thousands separator, and no other cell "
                              "shows which; give --decimal point or --decimal comma",
                              mark));
    };
    if (seen.maybe_comma && !(bare && document_->semicolons))
      refuse_unclear(*seen.maybe_comma, "comma");
    if (seen.maybe_point && !(bare && !document_->decimal_commas))
      refuse_unclear(*seen.maybe_point, "point");
    return seen.maybe_comma ? ',' : '.';
  }

  [[noreturn]] void refuse_cell(std::size_t row, std::string_view why) const {
    refuse("{}: {} {}", place(row), quote(cells_[row]), why);
  }

  /// None for a null.
  [[nodiscard]] std::optional<Scalar> parse(std::size_t row, Type type, char decimal) const {
    const std::string_view cell = cells_[row];
    if (is_declared_missing(cell)) return std::nullopt;
    if (decimal == '.' || cell.find('.') == std::string_view::npos) {
      if (const std::optional<Scalar> value = parse_scalar(cell, type)) return value;
    }
    if (is_null(row)) return std::nullopt;
    const std::optional<Figure> figure = split_figure(cell);
    if (const std::optional<std::string> plain = figure ? figure->plain(decimal) : std::nullopt) {
      if (const std::optional<Scalar> value = parse_scalar(*plain, type)) return value;
      if (type != Type::Bool) refuse_cell(row, fmt::format("does not fit in {}", to_string(type)));
    } else if (figure && figure->plain(decimal == '.' ? ',' : '.')) {
      refuse_cell(row, fmt::format("is not a number with a decimal {}",
                                   decimal == '.' ? "point" : "comma"));
    }
    const bool wordy =
        cell.starts_with('#') || cell.find_first_of("0123456789") == std::string_view::npos;
    refuse("{}: {}{}", place(row), why_unreadable(cell, type),
           wordy ? "; if it stands for none, give --na" : "");
  }

  Cells cells_;
  std::shared_ptr<const Document> document_;
  std::vector<double> missing_numbers_;
  mutable std::optional<SharedSeries> times_;
};

}  // namespace

std::string Document::place(std::string_view column, std::size_t row) const {
  if (lines.empty()) return fmt::format("{}: row {}", name, row);
  return fmt::format("{}:{}: column {}", name, lines[row], quote(column));
}

SharedSeries text_series(std::string name, Cells cells, std::shared_ptr<const Document> document) {
  return std::make_shared<TextSeries>(std::move(name), std::move(cells), std::move(document));
}

SharedSeries text_series(std::string name, const Names& cells, std::string origin,
                         const Dialect& dialect) {
  const auto document =
      std::make_shared<Document>(Document{.name = std::move(origin), .dialect = dialect});
  for (const std::string& cell : cells) document->text += cell;
  Cells views;
  const char* at = document->text.data();
  for (const std::string& cell : cells) {
    views.emplace_back(at, cell.size());
    at += cell.size();
  }
  return text_series(std::move(name), std::move(views), document);
}

}  // namespace scanjit::files
