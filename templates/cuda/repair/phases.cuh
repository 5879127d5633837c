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

/// One thread calls this for its block. The last then sees what all the others wrote.
inline bool is_last_to_leave(Repair& repair, uint32_t visited, uint32_t tiles) {
  fence();
  const bool last = (fetch_add(&repair.finished, visited) + visited) % tiles == 0;
  if (last) fence();
  return last;
}

/// Every thread of the grid calls this. A whole block calls `visit` for each phase and tile, and
/// the last to leave a phase calls `plan` for the next one.
template <class Visit, class Plan>
void run_phases(Repair& repair, uint32_t tiles, Visit visit, Plan plan) {
  struct Shared {
    uint32_t ticket;
    Phase phase;
  };
  Shared& shared = block_shared<Shared>();
  const bool leads = thread_index() == 0;
  Phase phase{};
  uint32_t number = 0;
  uint32_t visited = 0;  // In this phase.
#pragma unroll 1
  for (;; ++visited) {
    if (leads) shared.ticket = fetch_add(&repair.ticket, 1);
    sync_block();
    const uint32_t ticket = shared.ticket;
    if (ticket / tiles != number) {
      Copies::drain();
      sync_block();
      if (any_in_block(leads && visited > 0 && is_last_to_leave(repair, visited, tiles))) {
        const Phase next = plan(phase);
        if (leads) repair.phase = next;
        if (leads) store_release(&repair.number, next.kind == Phase::Kind::Done ? ~0U : number + 1);
      }
      number = ticket / tiles;
      visited = 0;
      if (leads) await_word(&repair.number, number);
      if (leads) shared.phase = repair.phase;
      sync_block();
      phase = shared.phase;
      if (phase.kind == Phase::Kind::Done) return;
    }
    visit(phase, ticket % tiles);
    sync_block();
  }
}

}  // namespace scanjit::kernel
