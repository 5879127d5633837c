// What makes key columns acceptable, and which of their rows are null.
#pragma once

#include <cstddef>

#include "scanjit/keys.hpp"

namespace scanjit::engine {

/// Refuses columns that cannot be read as one table's keys, and returns its number of rows.
std::size_t check_keys(const KeyColumns& keys);

inline bool is_null(const KeyColumn& column, std::size_t row) {
  const std::size_t bit = column.validity_offset + row;
  return column.validity != nullptr && (column.validity[bit / 8] >> bit % 8 & 1) == 0;
}

}  // namespace scanjit::engine
