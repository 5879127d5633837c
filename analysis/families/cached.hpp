// Steps that keep a value, such as a window's maximum, and work it out afresh only once it is
// stale.
#pragma once

#include <vector>

#include "analysis/facts/component.hpp"

namespace scanjit::analysis {

/// The step, but working the value out afresh on every row on which it could be stale. Each of
/// these gave the loop's states on trial rows, so its monoid is a guess that the seam check has to
/// prove.
std::vector<Component> without_cache(const Component& component);

}  // namespace scanjit::analysis
