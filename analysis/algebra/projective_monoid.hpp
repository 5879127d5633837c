// The monoid of matrices that act on homogeneous coordinates, and so matter only up to scale.
#pragma once

#include <functional>

#include "analysis/algebra/matrix.hpp"
#include "analysis/algebra/reals.hpp"
#include "analysis/algebra/reset.hpp"

namespace scanjit::analysis {

/// A step of `n` variables as a matrix of size `n + 1`, which acts on `(s, 1)`.
struct ProjectiveStep {
  Matrix row{};
  /// `row` times a matrix, if there is a better way than multiplying them.
  std::function<Matrix(const Matrix&)> advance{};
  /// The state for a vector whose last coordinate is zero, from the others as doubles near 1. If
  /// empty, that coordinate always divides them.
  std::function<ir::Tuple(const ir::Tuple&)> normalise{};
  /// Whether a subnormal entry becomes zero, so that it cannot pass the seam check with only some
  /// of its digits.
  bool flushes = false;
};

/// `step` is that of `reset.rest`. The caller names the monoid.
Monoid projective_monoid(const Reset& reset, const ProjectiveStep& step, const RealNumbers& reals);

}  // namespace scanjit::analysis
