// One map for an operator's whole state, which says itself where it may be wrong. A window needs
// that, since no seam check can cover every start.
#pragma once

#include <variant>

#include "analysis/plan/plan.hpp"

namespace scanjit::analysis {

struct WindowMap {
  /// It decodes every variable, and leaves those that the step never reads as they are. Its
  /// `extend` is only `compose`.
  Monoid monoid{};
  ir::Expr doubt{};  ///< Map, State -> whether decoding may be wrong.
};

/// `shallow` says that maps are composed in a tree, or a few at a time, so that rounding does not
/// add up. Sums and moments then need only the state's own precision. Adds nodes to the operator's
/// graph.
std::variant<WindowMap, Decline> window_map(const Plan& plan, bool shallow);

}  // namespace scanjit::analysis
