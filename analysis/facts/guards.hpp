// Rows on which a step leaves the state alone.
#pragma once

#include "analysis/facts/component.hpp"

namespace scanjit::analysis {

/// A step as `when ? step : state`, bit for bit.
struct Guarded {
  ir::Expr when;  ///< A coefficient.
  Component step;
};

Guarded split_guards(const Component& component);

}  // namespace scanjit::analysis
