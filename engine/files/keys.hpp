// A table's columns as the library's keys and orders, and picking rows out.
#pragma once

#include "engine/files/table.hpp"
#include "scanjit/keys.hpp"

namespace scanjit::files {

using Rows = std::vector<std::size_t>;

/// Views, which last as long as `columns` do.
KeyColumns as_keys(const Columns& columns);

/// Numbers that sort as the column's numbers or ISO 8601 times do.
Array order_of(const Series& column);

/// These `rows` of `parts`, which are laid end to end. It is text unless they all have one type.
SharedSeries gather(const Columns& parts, const Rows& rows);

}  // namespace scanjit::files
