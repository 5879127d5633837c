// The order of a repair's phases, and how one kernel gets through them with no help from the host.
//
// A phase has a ticket for each tile, and a block that draws one waits for the phase before to end.
// It only ever waits for tickets that have been drawn, so blocks need not all be resident.
#pragma once

#include "templates/common/arguments.hpp"
#include "templates/cuda/intrinsics.cuh"

namespace scanjit::kernel {

/// What follows a phase that has not made the run right.
///
/// Walks go through reaches side by side, so separate stretches of trouble are mended at once. Each
/// reach comes twice, the second time shifted by half, and then grows. Reaches count from a
/// segment's start, so one that never forgets gets as far in a walk as the walk takes. After a
/// walk, each level needs one prediction and one rerun, since its maps are made from the level
/// before.
inline Phase next_phase(Phase phase, int64_t tiles, int levels, bool dense) {
  using Kind = Phase::Kind;
  constexpr int64_t kGrowth = 16;
  if (phase.kind == Kind::Survey && dense) return {Kind::Retry};
  if (phase.kind == Kind::Predict) return {Kind::Rerun, phase.reruns + 1, phase.reach, phase.shift};
  if (phase.kind == Kind::Walk || (phase.kind == Kind::Rerun && phase.reruns <= levels))
    return {Kind::Predict, phase.reruns, phase.reach, phase.shift};
  if (phase.reach == 0) return {Kind::Walk, 0, kGrowth, 0};
  if (phase.shift == 0 && phase.reach != kWholeSegment)
    return {Kind::Walk, 0, phase.reach, phase.reach / 2};
  const bool grows = phase.reach < tiles / (2 * kGrowth);
  return {Kind::Walk, 0, grows ? phase.reach * kGrowth : kWholeSegment, 0};
}

/// Every thread of the grid calls this. A whole block calls `visit` for each phase and tile, and
/// the last to do so in a phase calls `plan` for the next one.
template <class Visit, class Plan>
void run_phases(Repair& repair, uint32_t tiles, Visit visit, Plan plan) {
  struct Shared {
    uint32_t ticket;
    Phase phase;
  };
  Shared& shared = block_shared<Shared>();
#pragma unroll 1
  for (;;) {
    if (thread_index() == 0) {
      shared.ticket = fetch_increment(&repair.ticket);
      await_word(&repair.number, shared.ticket / tiles);
      shared.phase = repair.phase;
    }
    sync_block();
    const uint32_t ticket = shared.ticket;
    const Phase phase = shared.phase;
    if (phase.kind == Phase::Kind::Done) return;
    visit(phase, ticket % tiles);
    sync_block();
    bool closes = false;
    if (thread_index() == 0) {
      fence();
      closes = fetch_increment(&repair.finished) % tiles == tiles - 1;
      if (closes) fence();
    }
    if (!any_in_block(closes)) continue;
    const Phase next = plan(phase);
    if (thread_index() != 0) continue;
    repair.phase = next;
    store_release(&repair.number, next.kind == Phase::Kind::Done ? ~0U : ticket / tiles + 1);
  }
}

}  // namespace scanjit::kernel
