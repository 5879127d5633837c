// A variable that no row decides, as a formula.
#pragma once

#include "analysis/facts/timetable.hpp"

namespace scanjit::analysis {

/// The variable after `rows` rows of a segment, which is an I32 from 1 to `kMaxTimedRows`. It may
/// read parameters. Null if no formula is known.
ir::Expr value_after(const Operator& op, Timetable& timetable, int variable, ir::Expr rows);

}  // namespace scanjit::analysis
