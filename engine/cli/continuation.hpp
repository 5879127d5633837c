// One operator's run from a saved state to the next.
#pragma once

#include "engine/cli/job.hpp"
#include "engine/files/saved_state.hpp"

namespace scanjit::cli {

/// The columns that a `Stream` saves for it, without the keys.
std::vector<StateField> saved_fields(const Operator& op);

/// `state` is as `saved_fields`, with a row for each segment, or empty. If the entry saves its
/// state, it becomes the final one.
Outcome continue_from(Columns& state, const Operator& op, const Table& table,
                      const TableSegments& divided);

}  // namespace scanjit::cli
