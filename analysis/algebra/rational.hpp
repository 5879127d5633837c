// Exact algebra on a step of one real variable, in which common factors cancel.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/facts/component.hpp"

namespace scanjit::analysis {

/// A whole number times a product of coefficients, which are doubles.
struct Term {
  std::int64_t count = 0;
  ir::Tuple factors{};
};

/// The sums `a`, `b`, `c` and `d` of `(a s + b) / (c s + d)`.
using Fraction = std::array<std::vector<Term>, 4>;

/// The step as such a fraction, if it is made of `+`, `-`, `*` and `/` and comes to one.
std::optional<Fraction> as_fraction(const Component& component);

}  // namespace scanjit::analysis
