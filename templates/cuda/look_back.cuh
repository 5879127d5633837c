// Carries state from tile to tile, giving the same bits whichever tiles finish first.
//
// Each tile publishes its summary once, and composes those of the earlier tiles in its group in a
// fixed tree. The last tile of a group publishes the group's summary, and then its state. Groups'
// summaries are applied one at a time from the nearest known state. That chain is the only serial
// work, and it advances a whole group at each step.
#pragma once

#include "templates/common/arguments.hpp"
#include "templates/cuda/warp.cuh"

namespace scanjit::kernel {

static_assert(kGroupTiles == kLanes);

/// Each 64-bit word holds 32 bits of payload beside a tag, so that a summary of any size is
/// published with no fence and read in one round trip. It is whole when all the tags agree.
template <class Level>
struct Slot {
  enum Tag : uint32_t { kEmpty, kMap, kState };
  static constexpr int kWords = Level::kSlotWords;
  using Payload = Words<kWords>;
  static_assert(kWords % 2 == 0 && sizeof(Payload) >= sizeof(typename Level::Map) &&
                sizeof(Payload) >= sizeof(typename Level::Part));

  uint64_t words[kWords];

  void publish(const Summary<Level>& summary) {
    const Payload state = op::bit_cast<Payload>(summary.state);
    const Payload map = op::bit_cast<Payload>(summary.map);
    const auto word = [&](int i) {
      return summary.known ? uint64_t{kState} << 32 | state.at[i]
                           : uint64_t{kMap} << 32 | map.at[i];
    };
#pragma unroll
    for (int i = 0; i < kWords; i += 2) store_pair(words + i, word(i), word(i + 1));
  }

  bool try_read(Summary<Level>& summary) const {
    uint64_t read[kWords];
#pragma unroll
    for (int i = 0; i < kWords; i += 2) load_pair(words + i, read[i], read[i + 1]);
    const uint32_t tag = read[0] >> 32;
    bool whole = tag != kEmpty;
    Payload payload;
#pragma unroll
    for (int i = 0; i < kWords; ++i) {
      whole &= read[i] >> 32 == tag;
      payload.at[i] = uint32_t(read[i]);
    }
    summary.known = whole && tag == kState;
    if (summary.known) summary.state = op::bit_cast<typename Level::Part>(payload);
    if (whole && tag == kMap) summary.map = op::bit_cast<typename Level::Map>(payload);
    return whole;
  }
};

/// One warp's view of a level's slots.
template <class Level, class Uniforms>
class LookBack {
 public:
  using Part = typename Level::Part;
  struct Edges {
    Part entering;
    Part leaving;
  };

  LookBack(const Problem& problem, int64_t tile, const Uniforms& uniforms)
      : position_(int(tile % kGroupTiles)), group_(tile / kGroupTiles), uniforms_(uniforms) {
    auto* slots = reinterpret_cast<Slot<Level>*>(
        problem.slots + Level::kFirstWord * slots_per_level(problem.tiles));
    siblings_ = slots + (tile - position_);
    groups_ = slots + problem.tiles;
  }

  /// The states on both sides of a tile with this summary, which every lane passes. A tile that
  /// `opens` with a head needs nothing from the others, and waits for none.
  Edges exchange(const Summary<Level>& own, bool opens) {
    const bool mine = lane_index() == position_;
    const bool closes_group = mine && position_ == kGroupTiles - 1;
    if (mine && (own.known || !closes_group)) {
      (closes_group ? groups_[group_] : siblings_[position_]).publish(own);
    }

    if (opens) return {{}, own.state};

    const Summary<Level> seen = await_siblings();
    const Summary<Level> through = scan_lanes(mine ? own : seen, position_ + 1, uniforms_);
    if (closes_group && !own.known) groups_[group_].publish(through);

    Part group_state = shuffle(seen.state, position_);
    if (ballot(seen.known) == 0) group_state = await_groups();
    const Part state = through.after(group_state, uniforms_);
    if (closes_group && !through.known) groups_[group_].publish({{}, state, true});

    const Part previous = shuffle(state, position_ - 1);
    return {position_ == 0 ? group_state : previous, shuffle(state, position_)};
  }

 private:
  // Lane `i` gets the summary of tile `i` of the group, back to the nearest known one. The tile's
  // own lane is free, so it tries for the state before the group, which saves a round trip.
  [[nodiscard]] Summary<Level> await_siblings() const {
    const int lane = lane_index();
    const Slot<Level>* slot = lane < position_ ? siblings_ + lane : groups_ + group_ - 1;
    const bool reads = lane < position_ || (lane == position_ && group_ > 0);
    const uint32_t earlier = lanes_below(position_);
    Summary<Level> summary{};
    bool ready = false;
    for (;;) {
      if (reads && (!ready || lane == position_)) ready = slot->try_read(summary);
      const int missing = highest_lane(ballot(!ready) & earlier);
      if (missing <= highest_lane(ballot(summary.known) & earlier)) return summary;
    }
  }

  // The state before this group. Before group 0 it is zero.
  [[nodiscard]] Part await_groups() const {
    const int64_t group = group_ - kLanes + lane_index();
    Summary<Level> summary{{}, {}, true};
    int nearest = -1;
    for (int missing = 0; missing >= nearest;) {
      const bool ready = group < 0 || groups_[group].try_read(summary);
      missing = highest_lane(ballot(!ready));
      nearest = highest_lane(ballot(summary.known));
    }
    Part state = shuffle(summary.state, nearest);
#pragma unroll 1
    for (int lane = nearest + 1; lane < kLanes; ++lane) {
      state = Level::decode(shuffle(summary.map, lane), state, uniforms_);
    }
    return state;
  }

  int position_;
  int64_t group_;
  const Uniforms& uniforms_;
  Slot<Level>* siblings_;
  Slot<Level>* groups_;
};

}  // namespace scanjit::kernel
