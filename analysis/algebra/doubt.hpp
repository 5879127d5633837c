// Maps that say for themselves where they may be wrong, for a use that has no seam check.
#pragma once

#include "analysis/algebra/monoid.hpp"

namespace scanjit::analysis {

/// After the variables, its `decode` gives a Bool: whether they may be wrong. It holds only for
/// states that the operator's own start leads to, but for any number of rows. The map of a plain
/// sum holds a double, or with `narrow` the state's own type.
Match with_doubt(const Component& component, Monoid monoid, bool narrow);

}  // namespace scanjit::analysis
