// Solves a small linear system of real numbers, as IR.
#pragma once

#include "analysis/algebra/matrix.hpp"
#include "analysis/algebra/reals.hpp"

namespace scanjit::analysis {

/// `a^-1 b`. It is not finite where `a` is singular.
Matrix solve(const Matrix& a, const Matrix& b, const RealNumbers& reals);
Matrix inverse(const Matrix& a, const RealNumbers& reals);

}  // namespace scanjit::analysis
