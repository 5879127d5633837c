// Any monoid, for a step that missing rows leave out.
#pragma once

#include "analysis/algebra/monoid.hpp"

namespace scanjit::analysis {

/// How a segment begins, if its first row that is not missing does something else than step.
struct LateStart {
  ir::Tuple
      state{};  ///< The row -> the variables after such a row. Empty if there is no such rule.
  /// Whether no such row has come yet. It reads the row, or else the state that `decode` is given.
  ir::Expr due{};
  bool reads_row = true;
};

/// From `monoid`, for `variables`, that of the step `present ? (due ? start : step) : state`. The
/// last field of its maps says whether any of their rows is present.
Monoid with_gaps(Monoid monoid, const ir::Tuple& variables, ir::Expr present,
                 const LateStart& start);

}  // namespace scanjit::analysis
