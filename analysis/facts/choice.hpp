// Recognises a minimum or a maximum by what it does, however it is spelled.
#pragma once

#include <optional>

#include "analysis/facts/component.hpp"

namespace scanjit::analysis {

/// Everything in which `std::max`, `fmax` and the conditionals differ. Integers have only a
/// direction.
struct Preference {
  bool larger = false;
  bool takes_nan = false;            ///< An offered NaN replaces a number.
  bool leaves_nan = false;           ///< An offered number replaces a NaN.
  bool takes_negative_zero = false;  ///< An offered -0.0 replaces 0.0.
  bool takes_positive_zero = false;  ///< An offered 0.0 replaces -0.0.

  bool operator==(const Preference&) const = default;
};

/// An expression that gives the larger, or the smaller, of two others.
struct Choice {
  ir::Expr result{};
  ir::Expr held{};     ///< Dependent.
  ir::Expr offered{};  ///< A coefficient, if either of the two is.
  Preference preference{};

  /// The same choice between two other values.
  [[nodiscard]] ir::Expr between(ir::Expr other_held, ir::Expr other_offered) const;
};

/// `node`, a dependent node of the component's step, as a choice.
std::optional<Choice> as_choice(const Component& component, ir::Expr node);

}  // namespace scanjit::analysis
