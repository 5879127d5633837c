// Floating-point steps of the form `A s + b`: sums, products, moving averages, IIR filters.
#pragma once

#include "analysis/algebra/monoid.hpp"

namespace scanjit::analysis {

Match match_real_affine(const Component& component);

}  // namespace scanjit::analysis
