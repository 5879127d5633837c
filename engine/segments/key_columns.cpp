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

}  // namespace

std::size_t check_keys(const KeyColumns& keys) {
  if (keys.empty()) refuse("segments", "keys need at least one column");
  const std::size_t rows = checked_size(keys.front());
  for (const KeyColumn& column : keys) {
    if (const std::size_t size = checked_size(column); size != rows)
      refuse("column-length", "the keys differ in length: {} rows and {}", rows, size);
  }
  return rows;
}

}  // namespace scanjit::engine
