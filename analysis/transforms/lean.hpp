// The plan that kernels run, which leaves out all that a run cannot see.
#pragma once

#include <compare>

#include "analysis/plan/plan.hpp"

namespace scanjit::analysis {

/// What a run allows. The default is an inclusive scan of packed rows.
struct Latitude {
  bool exclusive = false;
  bool own_start = true;    ///< No state is given,
  bool hides_state = true;  ///< and none is returned.
  bool packed = true;       ///< An earlier row lies just that far back in its column.
  bool timed = true;        ///< No segment has more than `kMaxTimedRows`.

  auto operator<=>(const Latitude&) const = default;
};

/// Adds nodes to the operator's graph. The result's `advice` says what was changed. Throws
/// `Refusal` if the state is too large for such a run.
Plan lean_plan(const Plan& plan, const Latitude& latitude);

}  // namespace scanjit::analysis
