// The author's own monoid: an associative step, or `encode`, `compose` and `decode`.
#pragma once

#include "analysis/algebra/monoid.hpp"

namespace scanjit::analysis {

/// Tests the claim of an operator that makes one on seeded values, and gives the monoid of
/// its whole state. Throws `Refusal` with a counterexample.
Monoid declared_monoid(const Component& whole);

}  // namespace scanjit::analysis
