// Carries state from tile to tile, giving the same bits whichever tiles finish first.
//
// Each tile publishes its summary once, and composes those of the earlier tiles in its group in a
// fixed tree. The last tile of a group publishes the group's summary, and then its state. Groups'
// summaries are applied one at a time from the nearest known state. That chain is the only serial
// work, and it advances a whole group at each step.
#pragma once

#include "templates/cuda/descriptor.cuh"

namespace scanjit::kernel {

static_assert(kGroupTiles == kLanes);

/// One warp's view of a level's descriptors.
template <class Level, class Uniforms>
class LookBack {
 public:
  using Part = typename Level::Part;

  LookBack(const Problem& problem, int64_t tile, const Uniforms& uniforms)
      : problem_(problem), tile_(uint32_t(tile)), uniforms_(uniforms) {}

  /// The states on both sides of a tile with this posting, which every lane passes. A tile that
  /// `opens` with a head needs nothing from the others, and waits for none.
  [[nodiscard]] Edges<Level> exchange(const Posting<Level>& own, bool opens) const {
    const bool mine = lane_index() == position();
    const bool closes_group = mine && position() == kGroupTiles - 1;
    // No tile reads the map of a group's last, but a repair does.
    if (mine)
      (closes_group && own.known ? of_group(group()) : Descriptor<Level>(problem_, tile_))
          .publish(own);
    if (opens) return {{}, own.state};

    auto [seen, before, needs_before] = await_siblings(own);
    Summary<Level> through = scan_lanes<Level>(
        {Level::of_tile(seen.map, uniforms_), seen.state, seen.known}, position() + 1, uniforms_);
    // Later tiles take either this map or the state that it gives, so the two must agree. They get
    // its constant fields from the host, whose `exp` and `log` are not the device's.
    if (closes_group) through.map = Level::of_group(Level::varying(through.map), uniforms_);
    if (closes_group && !own.known)
      of_group(group()).publish({Level::varying(through.map), through.state, through.known});

    if (needs_before) before = await_groups();
    const Part state = through.after(before, uniforms_);
    if (closes_group && !through.known) of_group(group()).publish({{}, state, true});

    const Part previous = shuffle(state, position() - 1);
    return {position() == 0 ? before : previous, shuffle(state, position())};
  }

 private:
  struct Siblings {
    Posting<Level> seen;  ///< In lane `i`, of tile `i` of the group, back to the nearest known one.
    Part before;          ///< The state before the group.
    bool needs_before;    ///< Whether that is needed and still missing.
  };

  [[nodiscard]] int group() const { return int(tile_ / kGroupTiles); }
  [[nodiscard]] int position() const { return int(tile_ % kGroupTiles); }
  [[nodiscard]] Descriptor<Level> of_group(int group) const {
    return Descriptor<Level>::of_group(problem_, group);
  }

  // Trying for the state before the group meanwhile can save a round trip.
  [[nodiscard]] Siblings await_siblings(Posting<Level> seen) const {
    const int lane = lane_index();
    const Descriptor<Level> sibling(problem_, tile_ - position() + lane);
    for (bool ready = lane >= position();;) {
      const auto reading = of_group(greater(group() - 1, 0)).read_state();
      if (!ready) ready = sibling.read().into(seen);
      Part before;
      const bool has_before = reading.into(before) && group() > 0;
      const int nearest = highest_lane(ballot(seen.known) & lanes_below(position()));
      // Those before the nearest do not count, and as known ones they cost no composition.
      seen.known |= lane < nearest;
      ready |= lane < nearest;
      if (ballot(!ready) == 0) return {seen, before, nearest < 0 && ballot(!has_before) != 0};
    }
  }

  // The state before this group. Before group 0 it is zero.
  [[nodiscard]] Part await_groups() const {
    const int earlier = group() - kLanes + lane_index();
    Posting<Level> seen{{}, {}, true};
    int nearest = -1;
    // A map is read again, since it may give way to a state and shorten the chain.
    for (bool ready = earlier < 0;; ready = lane_index() <= nearest) {
      if (!ready) ready = of_group(earlier).read().into(seen);
      nearest = highest_lane(ballot(seen.known));
      if (nearest > highest_lane(ballot(!ready))) break;
    }
    Part state = shuffle(seen.state, nearest);
#pragma unroll 1
    for (int lane = nearest + 1; lane < kLanes; ++lane)
      state = Level::decode(Level::of_group(shuffle(seen.map, lane), uniforms_), state, uniforms_);
    return state;
  }

  const Problem& problem_;
  uint32_t tile_;
  const Uniforms& uniforms_;
};

}  // namespace scanjit::kernel
