// Whether two states of a rounded stage are the same for all that the operator can show.
#pragma once

#include "analysis/plan/plan.hpp"

namespace scanjit::analysis {

/// Both tests are State, Predicted and whatever the tolerances read -> Bool.
struct Closeness {
  ir::Expr always{};         ///< Whatever rows follow.
  ir::Expr unless_lifted{};  ///< Provided that no row lifts the state from a rest point.
};

/// `tolerances` has the distance that rounding explains for each variable, or is empty if any two
/// finite values agree.
Closeness closeness(const Component& component, const Stage& stage, const ir::Tuple& tolerances);

/// State, Predicted -> whether all of the variables have the same bits, or also if `any_nan`, are
/// NaN on both sides.
ir::Expr same_state(const Component& component, bool any_nan);

/// State, Predicted and what `origins` read -> whether a guess is as good as the state that a chunk
/// reached from `origins`. Only floating-point variables may differ, and by a few ulps.
ir::Expr near_state(const Component& component, const ir::Tuple& origins);

/// The monoid's `decode`, but predicting that a state which may be at rest stays there. That is a
/// guess, so it is only for a scan with a seam check.
ir::Tuple decode_at_rest(const Operator& op, const Stage& stage);

}  // namespace scanjit::analysis
