// Takes a corrected state on through the records of a segment's tiles, without reading a row.
//
// Where a tile's maps held, they predict what now leaves it. Where it left a state at rest, and one
// at rest arrives, that passes through. Either way the tile becomes stale, and running it again is
// the proof. Any other tile has to run before the trail can go on, or else is guessed to forget.
#pragma once

#include "templates/cuda/descriptor.cuh"
#include "templates/cuda/repair/record.cuh"

namespace scanjit::kernel {

/// The maps that a tile has posted.
template <class Level>
struct PostedMap {
  typename Level::Varying varying;
};
template <class Levels>
struct PostedMaps;
template <class... Level>
struct PostedMaps<List<Level...>> : PostedMap<Level>... {};

/// For one warp, whose lanes hold the records of consecutive tiles.
template <class Op>
class Trail {
 public:
  using State = typename Op::State;

  enum class Mode : uint8_t {
    Guesses,   ///< No tile runs, and the trail reaches into the one in which its segment ends.
    Predicts,  ///< A tile runs if nothing predicts it.
    Runs,      ///< Every tile runs whose state has changed.
  };

  Trail(const Run<Op>& run, Mode mode) : run_(run), mode_(mode) {}

  /// Goes from tile `from`, whose entering state stands, up to `end` or the next tile with a head.
  /// It stops at the first that has to run, and gives that, or else -1.
  int64_t follow(int64_t from, int64_t end) {
#pragma unroll 1
    for (;; from += kLanes - 1) {
      const bool exists = from + lane_index() < end;
      load(exists ? from + lane_index() : from);
      const int count = lowest_lane(ballot(!exists || (lane_index() > 0 && own_.has_head)));
      const int next = advance(count);
      if (next >= 0) return from + next;
      sync_warp();
      if (count == kLanes) continue;
      const State before = shuffle(own_.leaving, lane_index() - 1);
      if (mode_ == Mode::Guesses && lane_index() == count && exists &&
          differences<Op>(before, own_.entering) != 0) {
        record_->entering = before;
        record_->status = Status::Stale;
      }
      return -1;
    }
  }

 private:
  void load(int64_t tile) {
    record_ = &record_of<Op>(run_.problem, tile);
    own_ = *record_;
    Op::Levels::each([&]<class Level>(Level) {
      if constexpr (!Level::kGuessed) {
        Posting<Level> posting;
        Descriptor<Level>(run_.problem, tile).read().into(posting);
        maps_.PostedMap<Level>::varying = posting.map;
      }
    });
  }

  // Over the first `count` lanes. Gives the one whose tile has to run, or -1.
  int advance(int count) {
    const int lane = lane_index();
    const bool unsettled = own_.status == Status::Unsettled && mode_ != Mode::Guesses;
#pragma unroll 1
    for (;;) {
      const State previous = shuffle(own_.leaving, lane - 1);
      const State before = lane == 0 ? own_.entering : previous;
      const int first =
          lowest_lane(ballot(unsettled || differences<Op>(before, own_.entering) != 0));
      if (first >= count) return -1;

      const State state = shuffle(before, first);
      const bool by_maps = !unsettled && own_.looped == 0 && mode_ != Mode::Runs && lane < count;
      const int mapped = lowest_lane(ballot(!by_maps && lane >= first));
      if (mapped > first) {
        follow_maps(state, first, mapped);
        continue;
      }

      // Every lane tries this state, so that a whole flat stretch is crossed in one turn.
      const Stages changed = differences<Op>(state, own_.entering);
      const Stages unknown =
          changed & own_.looped &
          (shuffle(own_.moving, first - 1) | differences<Op>(own_.entering, own_.leaving));
      const bool runs =
          unsettled || mode_ == Mode::Runs || (mode_ == Mode::Predicts && unknown != 0);
      const State leaving = changed != 0 ? predict(state, changed & ~unknown) : own_.leaving;
      const bool passes = !runs && differences<Op>(leaving, state) == 0;
      const int last = greater(first, lowest_lane(ballot(!passes && lane >= first)) - 1);
      if (lane >= first && lane <= last && lane < count && changed != 0) revise(state, leaving);
      if (shuffle(runs, first)) return first;
    }
  }

  // Most of a long trail is tiles whose maps all held, so this does no more for each than it must.
  void follow_maps(State state, int first, int end) {
    State entering = own_.entering;
    State leaving = own_.leaving;
#pragma unroll 1
    for (int lane = first; lane < end; ++lane) {
      const bool changed = differences<Op>(state, own_.entering) != 0;
      const State after = Op::choose(changed, predict(state, 0), own_.leaving);
      // Every lane has tried this state, so a stretch that leaves it at rest takes one turn.
      const int from = lane;
      const bool moves = differences<Op>(after, state) != 0;
      lane = lesser(lowest_lane(ballot(moves && lane_index() >= from)), end - 1);
      if (lane_index() >= from && lane_index() <= lane) entering = state, leaving = after;
      state = shuffle(after, lane);
    }
    if (differences<Op>(entering, own_.entering) != 0) revise(entering, leaving);
  }

  // Of the looped stages, those in `resting` pass through and the rest leave as they did.
  [[nodiscard]] State predict(const State& state, Stages resting) const {
    State leaving = own_.leaving;
    Op::Levels::each([&]<class Level>(Level) {
      auto part = Level::blend(resting, Level::get(state), Level::get(leaving));
      if constexpr (!Level::kGuessed) {
        const auto map = Level::of_tile(maps_.PostedMap<Level>::varying, run_.uniforms);
        part =
            Level::blend(own_.looped, part, Level::decode(map, Level::get(state), run_.uniforms));
      }
      Level::set(leaving, part);
    });
    return leaving;
  }

  void revise(const State& entering, const State& leaving) {
    record_->entering = own_.entering = entering;
    record_->leaving = own_.leaving = leaving;
    record_->moving = own_.moving = differences<Op>(entering, leaving);
    record_->status = Status::Stale;
  }

  const Run<Op>& run_;
  Mode mode_;
  Record<Op>* record_ = nullptr;
  Record<Op> own_;
  PostedMaps<typename Op::Levels> maps_;
};

}  // namespace scanjit::kernel
