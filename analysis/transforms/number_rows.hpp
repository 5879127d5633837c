// A kernel that knows each row's number needs no level for a counter or a cursor.
#pragma once

#include "analysis/plan/plan.hpp"

namespace scanjit::analysis {

/// The plan with its input-free stages as clocks, and as delays the stages that then follow from
/// the last few rows. It is unchanged if that saves neither a level nor a call.
Plan number_rows(const Plan& plan);

}  // namespace scanjit::analysis
