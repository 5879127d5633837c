// A table's columns as the library's keys and orders, and picking rows out.
#pragma once

#include "engine/files/table.hpp"
#include "scanjit/keys.hpp"

namespace scanjit::files {

/// Views, which last as long as `columns` do.
KeyColumns as_keys(const Columns& columns);

/// A column's numbers or ticks, in a type that keeps them apart.
Values numbers_of(const Series& column);
/// Numbers that sort as the columns' numbers or times do, the first counting most. Nulls come last.
Array order_of(const Columns& columns);

/// These `rows` of `parts`, which are laid end to end. It is text unless they all have one type.
SharedSeries gather(const Columns& parts, const Rows& rows);

}  // namespace scanjit::files
