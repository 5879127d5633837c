// How a floating-point step passes on an error in its state, and what it adds by rounding.
#pragma once

#include "analysis/facts/component.hpp"

namespace scanjit::analysis {

/// The widest floating-point type among the component's variables. The results below have it.
ir::Type widest_float(const Component& component);

/// State, Column -> a bound on the factor by which a row multiplies a small change in the state.
/// Null if the step has an operation other than arithmetic and choices.
ir::Expr gain_of(const Component& component);

/// Bounds on the variables' errors after a row, from those in `before`, in units of one rounding's
/// relative error. Each is the sum of what all rows so far have left. For a lone `float` it is the
/// largest of those, which is as cheap and does not grow with the length of a chunk. Empty where
/// `gain_of` is null.
ir::Tuple errors_after(const Component& component, const ir::Tuple& before);

}  // namespace scanjit::analysis
