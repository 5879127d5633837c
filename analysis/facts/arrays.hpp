// Lets families read through an array of state that the row indexes.
#pragma once

#include "analysis/facts/component.hpp"

namespace scanjit::analysis {

/// The same step, bit for bit, with each such read as selects on coefficients.
Component without_arrays(const Component& component);

}  // namespace scanjit::analysis
