// What a step divides by, and the tests that keep it from dividing by zero.
#pragma once

#include "analysis/facts/component.hpp"

namespace scanjit::analysis {

/// The dependent values that the step divides by, once each. A root stands for its operand.
ir::Tuple divisors_of(const Component& component);

/// The step as it is while no divisor is zero. A map that meets a zero is not finite, so its seam
/// fails. With a `floor`, tests against constants and defaults up to that are taken out too. Those
/// can change a row unnoticed, so the caller has to know from `when_guarded` that they do no harm.
Component without_zero_guards(const Component& component, double floor = 0);

/// The step as it is when all of those tests find that the divisor is too small.
Component when_guarded(const Component& component, double floor);

}  // namespace scanjit::analysis
