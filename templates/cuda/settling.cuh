// Finds one level's states at the seams of a tile by running the step, where maps cannot.
//
// A chunk runs again whenever the state that enters it changes, until nothing does. The first is
// right after one turn, the second after two, and so on, which is the plain loop. An operator that
// forgets its past gets there much sooner.
#pragma once

#include "templates/common/seams.hpp"
#include "templates/cuda/chunk.cuh"

namespace scanjit::kernel {

/// Bounds what an operator that never forgets can waste.
inline constexpr int kPatientRows = 768;
/// So few chunks of a warp that still change are stragglers, and cost less than a repair.
inline constexpr int kStragglers = 10;

/// Every thread of the tile has one.
template <class Op, class Shape, class Level>
class Settling {
 public:
  using Part = typename Level::Part;

  /// `state` enters the chunk, and is right in its delays and in the earlier levels. The chunk
  /// `runs` if it is whole and has no head. `edges` are only a guess in the `looped` stages.
  Settling(const Chunk<Op, Shape>& chunk, const typename Op::State& state, bool runs,
           const Edges<Level>& edges, Stages looped)
      : chunk_(chunk),
        state_(state),
        edges_(edges),
        looped_(looped),
        runs_(runs),
        stale_(runs && looped != 0) {}

  [[nodiscard]] const Edges<Level>& edges() const { return edges_; }
  /// The stages in which the state that leaves the chunk comes from the step and not from a map.
  [[nodiscard]] Stages looped() const { return looped_; }
  /// Whether the chunk gave up before it had run from the state that now enters it.
  [[nodiscard]] bool is_behind() const { return behind_; }

  void take(const Part& entering) {
    const Stages changed = Level::differences(entering, edges_.entering);
    edges_.entering = entering;
    looped_ |= changed;
    stale_ |= changed != 0 && runs_;
  }

  /// A chunk that is not `patient` gives up after `kPatientRows`, unless it is a straggler. Gives
  /// the rows that the tile has run one after another, a chunk's for each turn.
  int settle(bool patient) {
    struct Shared {
      Part of_warps[Shape::kWarps];
    };
    auto& [of_warps] = block_shared<Shared>();
    const int warp = warp_index();
    const int lane = lane_index();
    int rows = 0;
#pragma unroll 1
    do {
      if (stale_) run();
      if (lane == kLanes - 1) of_warps[warp] = edges_.leaving;
      Part previous = shuffle(edges_.leaving, source());
      sync_block();
      if (lane == 0) previous = warp == 0 ? edges_.entering : of_warps[warp - 1];
      take(previous);
      rows += Shape::kChunkRows;
      behind_ |= stale_;
      hopeless_ |= op::popcount(ballot(stale_)) > kStragglers && rows >= kPatientRows;
      stale_ &= patient || rows < kPatientRows || !hopeless_;
    } while (any_in_block(stale_));
    return rows;
  }

 private:
  void run() {
    typename Op::State state = state_;
    Level::set(state, edges_.entering);
    const typename Op::State reached = chunk_.follow(state);
    if constexpr (Level::kGuessed) {
      edges_.leaving = accept_guess<Op, Level>(state, reached, edges_.leaving, chunk_.uniforms());
    } else {
      edges_.leaving = Level::blend(looped_, Level::get(reached), edges_.leaving);
    }
    stale_ = behind_ = false;
  }

  // The lane whose state this one takes. On flat rows a state rests wherever it is, so a chunk that
  // left its own alone is expected to hand on whatever it is given.
  [[nodiscard]] int source() const {
    const bool rests = runs_ && Level::differences(edges_.entering, edges_.leaving) == 0;
    return highest_lane((ballot(!rests) | 1) & lanes_below(lane_index()));
  }

  const Chunk<Op, Shape>& chunk_;
  const typename Op::State& state_;
  Edges<Level> edges_;
  Stages looped_;
  bool runs_;
  bool stale_;
  bool behind_ = false;
  bool hopeless_ = false;
};

}  // namespace scanjit::kernel
