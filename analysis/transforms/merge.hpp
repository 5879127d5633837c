// Stages in a chain are often one map, which takes one pass over the rows and one carry.
#pragma once

#include "analysis/plan/plan.hpp"

namespace scanjit::analysis {

/// The plan with neighbouring levels made one wherever that is cheaper. `own_start` says that no
/// run brings a state.
Plan merge_levels(Plan plan, bool own_start);

}  // namespace scanjit::analysis
