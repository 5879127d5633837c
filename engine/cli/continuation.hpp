// One operator's run from a saved state to the next.
#pragma once

#include "engine/cli/job.hpp"
#include "engine/files/saved_state.hpp"
#include "scanjit/warm.hpp"

namespace scanjit::cli {

/// The columns that a `Stream` saves for it, without the keys.
std::vector<StateField> saved_fields(const Operator& op);

/// `state` is as `saved_fields`, with a row for each segment, or empty. If the entry saves its
/// state, it becomes the final one.
Outcome continue_from(Columns& state, const Operator& op, const Table& table,
                      const TableSegments& divided);

/// Fills the cache with what that runs on the CPU, besides the operator.
void warm_continuation(const Operator& op, std::string_view cpu, const TableOutline& table);

}  // namespace scanjit::cli
