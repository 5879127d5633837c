// The sizes that a kernel and its launch must agree on.
#pragma once

#include <vector>

#include "analysis/plan/levels.hpp"
#include "analysis/transforms/bind.hpp"
#include "engine/codegen/variant.hpp"

namespace scanjit::engine {

using analysis::Bound;
using analysis::BoundColumn;
using analysis::Level;

/// Where a GPU tile keeps each column, in bytes for each staged row. The widest come first, and an
/// output takes the place of an input of its own size where one is free.
struct Staging {
  std::vector<int> input_offsets{};
  std::vector<int> output_offsets{};
  std::vector<int> derived_offsets{};  ///< These come after the others.
  int moved_bytes = 0;                 ///< Of the inputs and outputs,
  int row_bytes = 0;                   ///< and with the derived columns.
  int widest = 1;                      ///< The size of the largest element.
};

/// Bands stage only the inputs that each row has.
Staging stage_columns(const Bound& bound, bool in_bands);

/// For a backward pass: what it keeps of each row's state, and the doubles in one of its maps.
int trail_bytes(const Bound& bound);
int map_fields(const Bound& bound);

/// The 64-bit words in which a tile publishes a level.
int descriptor_words(const Level& level, const Variant& variant);

}  // namespace scanjit::engine
