// Finds the last act of a step that divides a vector by its sum, its norm or the like.
#pragma once

#include <optional>

#include "analysis/facts/component.hpp"

namespace scanjit::analysis {

/// A step as `y / h(y)`, where `h` is the same on every row and `h(c y) = c h(y)` for `c > 0`.
struct Normaliser {
  ir::Tuple vector{};  ///< `y`, with a node for each variable.
  ir::Expr divisor{};  ///< `h(y)`
};

std::optional<Normaliser> find_normaliser(const Component& component);

/// Whether another step gives the normaliser's vector, or that over one fixed number.
bool is_multiple(const Component& component, const Normaliser& normaliser);

/// `roots` with `values` in place of the normaliser's vector.
ir::Tuple with_vector(const ir::Tuple& roots, const Normaliser& normaliser,
                      const ir::Tuple& values);

}  // namespace scanjit::analysis
