// Finds a CSV file's delimiter and its header.
#pragma once

#include "engine/files/text.hpp"

namespace scanjit::files {

struct Layout {
  char delimiter = ',';
  std::size_t header_line = 0;
};

/// The names that are `wanted` help to tell the header from a title above it.
Layout find_layout(std::string_view text, const Names& wanted, const Dialect& dialect);

/// How many cells are not blank.
std::size_t filled(std::span<const std::string_view> record);
/// Whether `record` has `width` cells, and perhaps blank ones after them.
bool fits(const Cells& record, std::size_t width);
/// Whether a cell is a number or a time, as few names are.
bool is_value(std::string_view cell);

}  // namespace scanjit::files
