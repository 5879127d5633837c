// The covariance of a Kalman filter or of recursive least squares.
#pragma once

#include "analysis/algebra/monoid.hpp"

namespace scanjit::analysis {

Match match_riccati(const Component& component);

}  // namespace scanjit::analysis
