// The operators that summarise a partition and apply its summaries. They are ordinary ones, made
// from a plan's own functions, so they need no kernel of their own.
#pragma once

#include <vector>

#include "analysis/plan/plan.hpp"

namespace scanjit::analysis {

/// A summary is a few rows for each segment, which stand for all of that segment's own.
struct Round {
  /// Takes the operator's columns and parameters. Its final state holds the summary.
  Plan summarise{};
  /// Whether that also takes the operator's initial state.
  bool reads_state = false;

  /// Has the operator's state and parameters, and runs over the summary's rows as the loop.
  Plan apply{};
  /// The variables that `apply` gets right.
  std::vector<int> variables{};

  /// The room for each segment. Its rows are the last of these.
  int width = 1;
  /// The UInt32 variable of `summarise` that counts a segment's rows, up to `width`.
  int count = 0;
  /// The variables of `summarise` that are row `i` of column `j`, at `j * width + i`.
  std::vector<int> cells{};
  /// In the last round: State, Predicted, the summary's Column -> whether the partition ended
  /// where the summaries said.
  ir::Expr agrees{};
};

/// The same operator, planned so that every variable is carried. Adds nodes to its graph.
Plan carrying_everything(const Plan& plan);

/// For a plan that carries everything. None if it has no monoid, or if a summary would not fit in
/// an operator's state. Adds nodes to the graph.
std::vector<Round> make_rounds(const Plan& plan);

}  // namespace scanjit::analysis
