// Maps that follow only the start states of a machine that are still distinct after one row.
#pragma once

#include <cstddef>

#include "analysis/algebra/tables.hpp"

namespace scanjit::analysis {

/// The most states that one row leaves to follow. Those that no row leads out of need no following.
std::size_t count_tracks(const Machine& machine);

/// A map is its first row's symbol, and where each state that the symbol leads to has got to since.
/// `decode` is the number that `state` leads to.
Monoid track_monoid(const Machine& machine, const RowTable& row, ir::Expr state);

}  // namespace scanjit::analysis
