// Which stages read which, and the levels that follow from that.
#pragma once

#include <optional>
#include <vector>

#include "analysis/plan/plan.hpp"

namespace scanjit::analysis {

/// For each stage, the others that it reads, which all come before it.
using StageReads = std::vector<std::vector<std::size_t>>;

StageReads stages_read(const Plan& plan);

/// The rows that make all of `stages` right, unless a level has to carry one of them.
std::optional<int> history_of(const Plan& plan, const std::vector<std::size_t>& stages);

/// Gives each stage that is carried the level after those that it reads, and sets the plan's
/// `levels` and `history`.
void assign_levels(Plan& plan);

}  // namespace scanjit::analysis
