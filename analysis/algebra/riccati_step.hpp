// Reads a step as a Riccati map, by what it computes and not by how it is spelled.
#pragma once

#include <optional>

#include "analysis/algebra/riccati_monoid.hpp"

namespace scanjit::analysis {

/// The map of an algebraic step, if it has one with its variables so arranged.
std::optional<Riccati> read_riccati(const Component& component, const Arrangement& arrangement,
                                    const RealNumbers& reals);

}  // namespace scanjit::analysis
