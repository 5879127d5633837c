// Integer steps of the form `A s + b` modulo 2^w: counters, sums, polynomial hashes.
#pragma once

#include "analysis/algebra/monoid.hpp"

namespace scanjit::analysis {

Match match_wrapping_affine(const Component& component);

}  // namespace scanjit::analysis
