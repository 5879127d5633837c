// What a backward pass, and the snapshots that serve it, add to a job.
#pragma once

#include "engine/request/slots.hpp"

namespace scanjit::engine {

/// How far apart they are. That follows from the operator alone, so the two passes agree on it.
int snapshot_rows(const analysis::Operator& op);

/// Whether a run reads or writes any. Throws `Error` if it would, but can have no gradient.
bool has_snapshots(const analysis::Operator& op, const Request& request, bool backward);

/// The job has its inputs, parameters and initial state.
void bind_gradients(const analysis::Operator& op, const Gradients& gradients, SlotBinder& slots,
                    Job& job);

}  // namespace scanjit::engine
