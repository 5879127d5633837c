// Reads a column of text as numbers. Where `1,234` or `1.234` could be two numbers, it refuses.
#include "engine/files/text.hpp"

#include <algorithm>
#include <cstring>

#include "engine/files/failure.hpp"
#include "engine/files/wording.hpp"

namespace scanjit::files {
namespace {

bool holds(std::string_view cell, char mark) { return cell.find(mark) != std::string_view::npos; }

std::string with_point(std::string_view cell) {
  std::string text(cell);
  std::ranges::replace(text, ',', '.');
  return text;
}

/// Whether `mark` could be separating thousands, as in `-12,345` but not `0,345` or `12,34`.
bool may_group(std::string_view cell, char mark) {
  cell = trim(cell);
  if (cell.starts_with('-') || cell.starts_with('+')) cell.remove_prefix(1);
  const std::size_t at = cell.find(mark);
  return at >= 1 && at <= 3 && cell.size() == at + 4 && cell.front() != '0' && !holds(cell, 'e') &&
         !holds(cell, 'E');
}

class TextSeries final : public Series {
 public:
  TextSeries(std::string name, Cells cells, std::shared_ptr<const Document> document)
      : Series(std::move(name), cells.size()),
        cells_(std::move(cells)),
        document_(std::move(document)) {}

  [[nodiscard]] Array as(Type type) const override {
    Progress progress(document_->watcher, "Reading column " + quote(name()), size());
    const bool commas = decimal_mark() == ',';
    Array result(type, size());
    const std::size_t width = size_of(type);
    for (std::size_t row = 0; row < size(); ++row) {
      const Scalar value = parse(row, type, commas);
      std::memcpy(static_cast<char*>(result.data()) + (row * width), value.data(), width);
      progress.reach(row);
    }
    return result;
  }

  [[nodiscard]] std::string_view text(std::size_t row, NumberBuffer& /*buffer*/) const override {
    return cells_[row];
  }

  [[nodiscard]] KeyColumn as_key() const override {
    return {TextColumn{size(), [this](std::size_t row) { return cells_[row]; }}};
  }

  [[nodiscard]] std::string place(std::size_t row) const override {
    if (document_->lines.empty()) return fmt::format("{}: row {}", document_->name, row);
    return fmt::format("{}:{}: column {}", document_->name, document_->lines[row], quote(name()));
  }

 private:
  /// What the column's cells show of one mark.
  struct Evidence {
    std::optional<std::size_t> first_row{};
    bool decimal = false;  ///< It is somewhere that a thousands separator cannot be.
  };

  [[nodiscard]] Evidence evidence_of(char mark) const {
    Evidence evidence;
    for (std::size_t row = 0; row < size() && !evidence.decimal; ++row) {
      const std::string_view cell = cells_[row];
      if (!holds(cell, mark) || !parse_number<double>(with_point(cell))) continue;
      evidence = {evidence.first_row.value_or(row), !may_group(cell, mark)};
    }
    return evidence;
  }

  [[nodiscard]] char decimal_mark() const {
    const Evidence comma = evidence_of(',');
    const Evidence point = evidence_of('.');
    if (comma.first_row && point.first_row) {
      refuse_cell(std::max(*comma.first_row, *point.first_row),
                  "is in a column with both commas and points");
    }
    if (comma.first_row && !comma.decimal && !document_->semicolons) {
      refuse_cell(*comma.first_row, "may have a decimal comma or a thousands separator");
    }
    if (point.first_row && !point.decimal && document_->decimal_commas) {
      refuse_cell(*point.first_row,
                  "may have a thousands separator, as the file has decimal commas");
    }
    return comma.first_row ? ',' : '.';
  }

  [[noreturn]] void refuse_cell(std::size_t row, std::string_view why) const {
    refuse("{}: {} {}; save numbers with a decimal point and no thousands separators", place(row),
           quote(cells_[row]), why);
  }

  [[nodiscard]] Scalar parse(std::size_t row, Type type, bool commas) const {
    const std::string_view cell = cells_[row];
    const std::string pointed = commas ? with_point(cell) : "";
    if (const auto value = parse_scalar(commas ? pointed : cell, type)) return *value;
    if (is_missing(cell)) {
      if (const std::optional<Scalar> nan = parse_scalar("nan", type)) return *nan;
      refuse("{}: the cell is {}, and {} has no NaN", place(row),
             trim(cell).empty() ? "empty" : quote(cell), to_string(type));
    }
    if (has_decimal_comma(cell)) refuse("{}: {}", place(row), why_unreadable(pointed, type));
    if (holds(cell, ',')) refuse_cell(row, "is not a plain number");
    refuse("{}: {}", place(row), why_unreadable(cell, type));
  }

  Cells cells_;
  std::shared_ptr<const Document> document_;
};

}  // namespace

SharedSeries text_series(std::string name, Cells cells, std::shared_ptr<const Document> document) {
  return std::make_shared<TextSeries>(std::move(name), std::move(cells), std::move(document));
}

SharedSeries text_series(std::string name, const Names& cells, std::string origin) {
  const auto document = std::make_shared<Document>(Document{.name = std::move(origin)});
  for (const std::string& cell : cells) document->text += cell;
  Cells views;
  const char* at = document->text.data();
  for (const std::string& cell : cells) {
    views.emplace_back(at, cell.size());
    at += cell.size();
  }
  return text_series(std::move(name), std::move(views), document);
}

bool has_decimal_comma(std::string_view cell) {
  return holds(cell, ',') && parse_number<double>(with_point(cell));
}

}  // namespace scanjit::files
