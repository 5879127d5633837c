// Questions about the memory behind a column.
#pragma once

#include <cstddef>
#include <string_view>

#include "scanjit/column.hpp"
#include "scanjit/device.hpp"

namespace scanjit::engine {

inline std::size_t bytes_of(Column column) { return column.size() * size_of(column.type()); }

/// An empty column is on the CPU.
Device home_of(Column column);

bool overlap(Column a, Column b);

/// Refuses a column that no device could read: null, misaligned for its type, or impossibly long.
void check_address(Column column, std::string_view kind, std::string_view name);

}  // namespace scanjit::engine
