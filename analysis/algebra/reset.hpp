// Rows on which a step ignores the old state. A reset is a flag in the map, never a
// multiplication by zero, so that no NaN survives it.
#pragma once

#include "analysis/algebra/monoid.hpp"

namespace scanjit::analysis {

/// A step as `when ? fresh : rest.step()`, bit for bit.
struct Reset {
  ir::Expr when;    ///< A coefficient.
  ir::Tuple fresh;  ///< Coefficients. Empty if the step never resets.
  Component rest;

  [[nodiscard]] bool happens() const { return !fresh.empty(); }
};

Reset split_reset(const Component& component);

/// How a family's maps hold a state. Composing with a later map, or extending by a row, must act
/// on the held state as that map or row does, without reading the map's other fields.
struct HeldState {
  ir::Tuple store{};  ///< The row -> the fields that hold `Reset::fresh`; null for the others.
  ir::Tuple load{};   ///< Map -> the state that it holds.
};

/// The monoid of a whole step, from that of its `rest`.
Monoid with_reset(Monoid monoid, const Reset& reset, const HeldState& held);

}  // namespace scanjit::analysis
