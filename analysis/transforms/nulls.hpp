// Missing rows, as a change to the operator. The result is planned like any other.
#pragma once

#include <cstdint>

#include "analysis/plan/plan.hpp"

namespace scanjit::analysis {

/// What a missing row shows.
enum class Missing : std::uint8_t {
  Null,
  NullOfStarted,  ///< The same, with a variable that tells a returned state whether it has started.
  Last,           ///< The outputs before it. The inputs that they read join the state.
  LastExclusive,  ///< The same, where outputs show the state before their row.
  LastOfRun,      ///< As `Last`, but with the state of `Null`, for the sake of a final output.
};

/// The plan's operator, with missing rows left out. Adds nodes to its graph.
Operator skipping_rows(const Plan& plan, Missing missing);
Plan plan_with_gaps(const Plan& plan, Missing missing);

/// Gives whether a row is not missing, from its `columns` and whether each is `valid`. Those that a
/// run lacks are null. It sets the column that says so, or with no gaps makes each null a NaN.
ir::Expr apply_validity(const Operator& op, const ir::Tuple& valid, const ir::Tuple& parameters,
                        ir::Tuple& columns);

/// Makes the outputs null where `is_null` holds too. That reads what `emit` may.
void make_null_where(Operator& op, ir::Expr is_null);

/// An operator that repeats the last value of each of `columns` where the Bool column after them is
/// false. They start as nulls, and the last is the flag that says so.
Operator repeating(const Operator& like, const std::vector<Field>& columns);

}  // namespace scanjit::analysis
