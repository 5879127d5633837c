// Rewrites a step so that families meet one spelling of what people write in many.
#pragma once

#include "analysis/facts/component.hpp"

namespace scanjit::analysis {

/// The same step, bit for bit, in which a condition that joins coefficients to a test of the state
/// (`valid && x > s`) has become a select on the coefficients around a select on the test.
Component normal_form(const Component& component);

}  // namespace scanjit::analysis
