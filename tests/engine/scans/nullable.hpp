// Columns with nulls, and runs that give them.
#pragma once

#include <optional>
#include <vector>

#include "tests/engine/scans/oracle.hpp"

namespace scanjit::test {

template <class T>
using Nullable = std::vector<std::optional<T>>;

/// About one row in `every` is null, and so is one long stretch.
template <class T>
Nullable<T> with_nulls(const std::vector<T>& values, std::size_t every) {
  Random random(values.size());
  Nullable<T> column(values.begin(), values.end());
  for (std::size_t row = 0; row < column.size(); ++row) {
    if (random() % every == 0 || row * 10 / column.size() == 4) column[row].reset();
  }
  return column;
}

/// The input `x` on the device. Its bitmap starts within a byte, and its null rows hold rubbish.
class NullableInput {
 public:
  template <class T>
  explicit NullableInput(const Nullable<T>& column) {
    std::vector<T> values(column.size());
    std::vector<std::uint8_t> bits((kOffset + column.size() + 7) / 8);
    for (std::size_t row = 0; row < column.size(); ++row) {
      values[row] = column[row].value_or(T(77));
      bits[(kOffset + row) / 8] |= column[row].has_value() << (kOffset + row) % 8;
    }
    values_ = Array(values, device());
    bits_ = Array(bits, device());
  }

  operator Input() const {  // NOLINT(google-explicit-constructor)
    return {"x", values_, {}, {static_cast<const std::uint8_t*>(bits_.data()), kOffset}};
  }

 private:
  static constexpr std::size_t kOffset = 11;

  Array values_;
  Array bits_;
};

/// Runs the request into `rows` rows of the output `out`. Those that it does not write are null.
template <class T>
Nullable<T> run_nullable(const Runner& scan, Request request, std::size_t rows) {
  const Array out(std::vector<T>(rows), device());
  const Array flags(std::vector<std::uint8_t>(rows, 1), device());
  request.outputs = {{"out", out}};
  request.null_flags = Output{"", {Type::Bool, flags.data(), rows}};
  scan(request);
  const std::vector<T> values = out.to_vector<T>();
  const std::vector<std::uint8_t> is_null = flags.to_vector<std::uint8_t>();
  Nullable<T> column(rows);
  for (std::size_t row = 0; row < rows; ++row) {
    if (is_null[row] == 0) column[row] = values[row];
  }
  return column;
}

template <class T>
void require_same(const Nullable<T>& got, const Nullable<T>& wanted, double tolerance = 0) {
  const auto part = [](const Nullable<T>& column, auto of_row) {
    std::vector<decltype(of_row(column[0]))> values(column.size());
    std::ranges::transform(column, values.begin(), of_row);
    return values;
  };
  const auto is_valid = [](const std::optional<T>& row) { return int{row.has_value()}; };
  const auto value = [](const std::optional<T>& row) { return row.value_or(0); };
  require_same(part(got, is_valid), part(wanted, is_valid));
  require_same(part(got, value), part(wanted, value), tolerance);
}

/// A segment's rows in the order in which they are scanned.
inline Offsets directed(Offsets rows, Direction direction) {
  if (direction == Direction::Reverse) std::ranges::reverse(rows);
  return rows;
}

}  // namespace scanjit::test
