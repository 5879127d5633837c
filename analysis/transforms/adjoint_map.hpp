// The affine maps that runs of rows make of the adjoint state.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>

#include "analysis/ir/graph.hpp"

namespace scanjit::analysis {

/// Its fields are doubles, and so are the Adjoint variables that `decode` reads, which are numbered
/// from 0. A zero beats a NaN in each product, so a segment's last row lets nothing through.
struct AdjointMap {
  ir::Tuple identity{};
  ir::Tuple extend{};   ///< Map, and the row before those that it has -> a map.
  ir::Tuple compose{};  ///< Map, Then -> a map.
  ir::Tuple decode{};   ///< Map, Adjoint -> an adjoint state.
};

/// The adjoint state before a row from the one after it, in doubles, where null stands for zero.
/// Unless `seeded`, the gradients of the outputs are left out.
using WideStep = std::function<ir::Tuple(const ir::Tuple& after, bool seeded)>;

/// For a state of `size` variables. None if a map would not fit in a thread's registers.
std::optional<AdjointMap> adjoint_map(ir::Graph& graph, std::size_t size, const WideStep& step);

}  // namespace scanjit::analysis
