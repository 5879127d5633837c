// The few things that a row can be to a step.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "analysis/facts/component.hpp"
#include "analysis/ir/interpreter.hpp"

namespace scanjit::analysis {

struct Alphabet {
  ir::Tuple inputs{};                 ///< The coefficients that the step's own operations read.
  std::vector<ir::Values> letters{};  ///< Their values. Every row has one of these.
  ir::Expr letter{};                  ///< The number of a row's letter, as a choice of constants.
};

/// Nothing if the inputs can take many values.
std::optional<Alphabet> alphabet_of(const Component& component);

/// `choice` is a constant, a table of constants, or selects among those. This is the same choice,
/// with `label(n)` in place of each number `n`.
ir::Expr relabelled(ir::Expr choice, const std::function<ir::Expr(std::size_t)>& label);

}  // namespace scanjit::analysis
