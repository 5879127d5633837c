// Integer steps of the form `A s + b` modulo 2^w: counters, sums, polynomial hashes.
#pragma once

#include "analysis/families/common/component.hpp"

namespace scanjit::analysis {

Match match_wrapping_affine(const Component& component);

}  // namespace scanjit::analysis
