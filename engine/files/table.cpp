// Finding a table's columns, and the columns that are arrays.
#include "engine/files/table.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <optional>

#include "engine/files/failure.hpp"
#include "engine/files/wording.hpp"

namespace scanjit::files {
namespace {

/// A 16-bit array as the floats that it stands for; any other as it is.
Array widened(const Array& stored) {
  if (!is_half(stored.type())) return stored;
  std::vector<std::optional<float>> known(1 << 16);
  Array values(Type::Float32, stored.size());
  for (std::size_t row = 0; row < stored.size(); ++row) {
    const std::uint16_t bits = static_cast<const std::uint16_t*>(stored.data())[row];
    if (!known[bits]) known[bits] = Scalar(stored.type(), &bits).as<float>();
    static_cast<float*>(values.data())[row] = known[bits].value();
  }
  return values;
}

template <class T>
class ArraySeries final : public Series {
 public:
  ArraySeries(std::string name, Array stored, std::string origin, Array null_flags)
      : Series(std::move(name), stored.size()),
        stored_(std::move(stored)),
        values_(widened(stored_)),
        origin_(std::move(origin)),
        null_flags_(std::move(null_flags)) {}

  [[nodiscard]] Values read(Type type) const override {
    if (type == values_.type() && null_flags_.size() == 0) return {values_};
    Values values{Array(type, size())};
    with_type(type, [&]<class To>(std::type_identity<To>) {
      for (std::size_t row = 0; row < size(); ++row) {
        const std::optional<To> value =
            is_null(row) ? values.null<To>(row) : convert_exactly<To>(at(row));
        if (!value) refuse_row(row, type);
        static_cast<To*>(values.array.data())[row] = *value;
      }
    });
    return values;
  }

  [[nodiscard]] bool is_null(std::size_t row) const override {
    return is_flagged(row) || std::isnan(at(row));
  }

  [[nodiscard]] const Array* array() const override { return &stored_; }

  [[nodiscard]] std::string_view text(std::size_t row, NumberBuffer& buffer) const override {
    return is_flagged(row) ? "" : format_number(at(row), buffer);
  }

  [[nodiscard]] std::string_view key(std::size_t row, NumberBuffer& buffer) const override {
    return format_number(at(row) == T{} ? T{} : at(row), buffer);  // -0 is 0.
  }

  [[nodiscard]] std::string place(std::size_t row) const override {
    return fmt::format("{}: row {}", origin_, row);
  }

  [[nodiscard]] KeyColumn as_key() const override { return {Column(stored_)}; }

 private:
  [[nodiscard]] T at(std::size_t row) const { return static_cast<const T*>(values_.data())[row]; }
  [[nodiscard]] bool is_flagged(std::size_t row) const {
    return null_flags_.size() > 0 && static_cast<const bool*>(null_flags_.data())[row];
  }

  [[noreturn]] void refuse_row(std::size_t row, Type wanted) const {
    refuse(
        "{0}: column {1} is {2} where {3} is needed, and row {4} holds {5}, which {3} cannot hold "
        "exactly",
        origin_, quote(name()), to_string(stored_.type()), to_string(wanted), row,
        to_string(Scalar(at(row))));
  }

  Array stored_;
  Array values_;
  std::string origin_;
  Array null_flags_;
};

}  // namespace

Array Values::validity() const {
  Array bits(Type::UInt8, (array.size() + 7) / 8);
  auto* bytes = static_cast<std::uint8_t*>(bits.data());
  std::fill_n(bytes, bits.size(), 0xFF);
  for (const std::size_t row : nulls) bytes[row / 8] &= ~(1U << (row % 8));
  return bits;
}

Array Series::as(Type type, std::string_view advice) const {
  const auto [values, nulls] = read(type);
  if (nulls.empty()) return values;
  NumberBuffer buffer{};
  const std::string_view cell = text(nulls.front(), buffer);
  refuse("{}: the cell is {}, and {} has no NaN{}", place(nulls.front()),
         trim(cell).empty() ? "empty" : quote(cell), to_string(type), advice);
}

SharedSeries array_series(std::string name, Array values, std::string origin, Array null_flags) {
  return with_type(values.type(), [&]<class T>(std::type_identity<T>) -> SharedSeries {
    return std::make_shared<ArraySeries<T>>(std::move(name), std::move(values), std::move(origin),
                                            std::move(null_flags));
  });
}

std::string fold_name(std::string_view name) {
  std::string folded;
  for (const unsigned char c : trim(name)) {
    const bool gap = c == '_' || std::isspace(c) != 0;
    if (!gap || !folded.ends_with('_')) folded += gap ? '_' : static_cast<char>(std::tolower(c));
  }
  return folded;
}

void Table::warn(std::size_t line, std::string_view message) {
  warnings.push_back(fmt::format("{}:{}: warning: {}", origin, line, message));
}

SharedSeries Table::find(std::string_view name) const {
  Columns exact;
  Columns alike;
  for (const SharedSeries& column : columns) {
    if (column->name() == name) exact.push_back(column);
    if (header_line > 0 && fold_name(column->name()) == fold_name(name)) alike.push_back(column);
  }
  const Columns& found = exact.empty() ? alike : exact;
  if (found.size() > 1) {
    refuse("{}:{}: two columns are named {}; rename one", origin, header_line, quote(name));
  }
  return found.empty() ? nullptr : found.front();
}

SharedSeries Table::at(std::string_view name) const {
  SharedSeries column = find(name);
  if (!column) refuse("{}", lacks(name));
  return column;
}

std::string Table::lacks(std::string_view name) const {
  const bool ascii = std::ranges::all_of(name, [](unsigned char c) { return c < 0x80; });
  return fmt::format(
      "{} has no column {}; {}{}{}", origin, quote(name), alternatives(name, names),
      ascii || header_line == 0 ? "" : " If it is not UTF-8, give --encoding, as in windows-1252.",
      header_has_values ? " If it has no header, name its columns with --columns; if lines come "
                          "before the header, give --skip."
                        : "");
}

}  // namespace scanjit::files
