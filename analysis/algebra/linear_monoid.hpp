// The monoid of the maps `s -> A s + b` over any semiring, with resets.
#pragma once

#include "analysis/algebra/linear_form.hpp"
#include "analysis/algebra/reset.hpp"

namespace scanjit::analysis {

/// `row` is the matrix of `reset.rest`.
Monoid linear_monoid(const Reset& reset, const Matrix& row, const Semiring& semiring);

/// Splits off the reset, linearises the rest and builds the monoid.
Match match_linear(const Component& component, const Semiring& semiring);

}  // namespace scanjit::analysis
