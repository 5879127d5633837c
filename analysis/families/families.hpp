// Finds the family that a component belongs to.
#pragma once

#include "analysis/algebra/monoid.hpp"

namespace scanjit::analysis {

/// The monoid of the first family that has one, or else the first reason that a family gave.
Match match_family(const Component& component);

/// The same for variables that need not all depend on each other, which only some families allow.
Match match_union(const Component& component);

}  // namespace scanjit::analysis
