// Reads a step as affine forms of the state over one common affine form.
#pragma once

#include <optional>

#include "analysis/algebra/matrix.hpp"
#include "analysis/algebra/reals.hpp"

namespace scanjit::analysis {

/// Variable `i` starts as row `i` of `start` over its last row. The result is the state after the
/// step, in the same form. So from the identity it is the step's matrix, and from a map it is the
/// extended map, with the step's own operations on each column. Nothing if the step is not such.
std::optional<Matrix> advance_ratios(const Component& component, const Matrix& start,
                                     const RealNumbers& reals);

}  // namespace scanjit::analysis
