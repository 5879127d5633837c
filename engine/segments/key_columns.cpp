// Checks key columns before anything reads them.
#include "engine/segments/key_columns.hpp"

#include "engine/core/convert.hpp"
#include "engine/request/columns.hpp"

namespace scanjit::engine {
namespace {

std::size_t checked_size(const KeyColumn& column) {
  if (const auto* cells = std::get_if<TextColumn>(&column.values)) {
    if (cells->size > 0 && !cells->text)
      refuse("column-address", "{} has no function that gives its text", column.label);
    return cells->size;
  }
  const auto& numbers = std::get<Column>(column.values);
  check_address(numbers, {column.label, ""});
  if (home_of(numbers).is_cuda())
    refuse("segments", "on a GPU there is one key; combine them into one column");
  return numbers.size();
}

void check_nulls(const KeyColumn& column, std::size_t rows) {
  const auto* numbers = std::get_if<Column>(&column.values);
  const bool has_nan = numbers != nullptr && numbers->type() >= Type::Float32;
  if (column.validity == nullptr || has_nan) return;
  std::size_t nulls = 0;
  for (std::size_t row = 0; row < rows; ++row) nulls += is_null(column, row);
  if (nulls == 0) return;
  refuse("null", "{} has nulls ({}) and is not floating-point; fill or drop them", column.label,
         nulls);
}

}  // namespace

std::size_t check_keys(const KeyColumns& keys) {
  if (keys.empty()) refuse("segments", "keys need at least one column");
  const std::size_t rows = checked_size(keys.front());
  for (const KeyColumn& column : keys) {
    if (const std::size_t size = checked_size(column); size != rows)
      refuse("column-length", "the keys differ in length: {} rows and {}", rows, size);
    check_nulls(column, rows);
  }
  return rows;
}

}  // namespace scanjit::engine
