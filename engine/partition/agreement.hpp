// Runs the check at a seam between partitions.
#pragma once

#include <vector>

#include "engine/partition/table.hpp"

namespace scanjit::engine {

/// `table` is in host memory, and is of the last round. The states are a dense host array for each
/// variable, and last one for `started`.
bool states_agree(const analysis::Round& last, const Table& table,
                  const std::vector<Array>& predicted, const std::vector<Array>& actual);

}  // namespace scanjit::engine
