// The states that a forward run saves for the backward pass: one for each chunk of rows.
#pragma once

#include <cstddef>

#include "analysis/plan/plan.hpp"
#include "engine/request/job.hpp"

namespace scanjit::engine {

/// For a job that has `snapshot_rows`, and the plan that it runs.
std::size_t snapshot_bytes(const analysis::Plan& plan, const Job& job);

/// Gives it a slot for each variable, in that much `memory`.
void add_snapshots(const analysis::Plan& plan, void* memory, Job& job);

/// The forward job that writes just the snapshots that a backward one reads.
Job taking_snapshots(const Job& backward);

}  // namespace scanjit::engine
