// A shift register of values that follow from the rows is not state: its far end is the same
// formula on the columns, some rows back.
#pragma once

#include "analysis/facts/timetable.hpp"

namespace scanjit::analysis {

/// Whether a shift register whose oldest value is so old is read in few places.
constexpr bool is_sparse(std::size_t reads, int oldest) {
  return 4 * static_cast<int>(reads) < oldest;
}

/// Whether `value`, of the state before a row and of the row, can be computed from lagged columns.
bool follows_from_rows(const Operator& op, Timetable& timetable, ir::Expr value);

/// Has the distant reads of long shift registers take lagged columns, which it adds to `op.lags`.
/// Says whether there were any.
bool read_lags(Operator& op);

}  // namespace scanjit::analysis
