// The recurrence that takes gradients from a segment's last row back to its first. It is affine in
// its own state, whatever the step, so it always has a monoid.
#pragma once

#include "analysis/transforms/bind.hpp"

namespace scanjit::analysis {

/// Throws `Refusal` for an operator of a kind that has no gradient.
void check_differentiable(const Operator& op);

/// Sets the `adjoint`, `emit` and `empty` of a plan that is bound to a backward signature. Throws
/// `Refusal` for a step that has no gradient.
void differentiate(Bound& bound);

/// An operator with the same state, which computes only those variables. It is for snapshots.
Operator recalling(Operator op, const std::vector<int>& variables);

/// The adjoint recurrence for all the inputs, parameters and outputs, as C++ for people to read.
std::string describe_adjoint(const Plan& plan);

/// An operator that sums its one column of doubles, and emits that as `type`.
Operator summing(const Operator& like, ir::Type type);

}  // namespace scanjit::analysis
