// Carries each line's state through a tile of a band, whose warps have consecutive chunks, and on
// to the next tile. Tiles' maps are applied one at a time, so the bits do not depend on timing.
#pragma once

#include "templates/cuda/descriptor.cuh"

namespace scanjit::kernel {

/// A tile's place among those of its band and segment.
struct Link {
  uint32_t descriptor;  ///< This lane's,
  uint32_t pitch;       ///< and how far before it that of the tile before is.
  int earlier;          ///< How many tiles before it are worth looking at. 0 if it is the first.
  bool is_followed;
};

/// Every thread of the block has one.
template <class Level, int kWarps, class Uniforms>
  requires PostedLevel<Level, Uniforms>
class BandCarry {
 public:
  using Part = typename Level::Part;

  BandCarry(const Problem& problem, const Link& link, const Uniforms& uniforms)
      : problem_(problem), link_(link), uniforms_(uniforms) {}

  /// Only a segment's first chunk has a summary that is known.
  [[nodiscard]] Edges<Level> edges(const Summary<Level>& own) const {
    shared_.maps[warp_][lane_] = own.map;
    if (own.known) shared_.states[0][lane_] = own.state;
    sync_block();
    if (link_.earlier == 0) {
      const Edges<Level> edges = through_chunks(1, shared_.states[0][lane_]);
      if (is_last()) publish({{}, edges.leaving, true});
      return edges;
    }
    typename Level::Varying whole{};
    if (is_last()) {
      whole = compose_chunks();
      publish({whole, {}, false});
    }
    const Part entering = look_back();
    Part leaving{};
    if (is_last()) {
      leaving = Level::decode(Level::of_tile(whole, uniforms_), entering, uniforms_);
      publish({{}, leaving, true});
    }
    const Edges<Level> edges = through_chunks(0, entering);
    return {edges.entering, is_last() ? leaving : edges.leaving};
  }

 private:
  struct Shared {
    typename Level::Map maps[kWarps][kLanes];
    // What warp `i` has seen of the tile `i + 1` back.
    typename Level::Varying posted[kWarps][kLanes];
    Part states[kWarps][kLanes];
    bool known[kWarps];
  };

  [[nodiscard]] bool is_last() const { return warp_ == kWarps - 1; }

  void publish(const Posting<Level>& posting) const {
    if (link_.is_followed) Descriptor<Level>(problem_, link_.descriptor).publish(posting);
  }

  [[nodiscard]] typename Level::Varying compose_chunks() const {
    typename Level::Map whole = shared_.maps[0][lane_];
#pragma unroll 1
    for (int chunk = 1; chunk < kWarps; ++chunk)
      whole = Level::compose(whole, shared_.maps[chunk][lane_], uniforms_);
    return Level::varying(whole);
  }

  // `state` enters chunk `first`.
  [[nodiscard]] Edges<Level> through_chunks(int first, const Part& state) const {
    Edges<Level> edges{{}, state};
#pragma unroll 1
    for (int chunk = first; chunk <= warp_; ++chunk)
      edges = {edges.leaving, Level::decode(shared_.maps[chunk][lane_], edges.leaving, uniforms_)};
    return edges;
  }

  // Waits until all of a tile's lines have posted alike, and says whether that is their state.
  [[nodiscard]] bool watch(int back) const {
    const Descriptor<Level> descriptor(problem_, link_.descriptor - back * link_.pitch);
    for (Posting<Level> seen;;) {
      if (ballot(!descriptor.read().into(seen)) != 0) continue;
      const uint32_t known = ballot(seen.known);
      if (known != 0 && known != ~0U) continue;
      shared_.posted[warp_][lane_] = seen.map;
      shared_.states[warp_][lane_] = seen.state;
      return seen.known;
    }
  }

  [[nodiscard]] Part look_back() const {
    bool known = false;
    do {
      if (warp_ < link_.earlier) known = watch(warp_ + 1);
      if (lane_ == 0) shared_.known[warp_] = known;
    } while (!any_in_block(known));
    int back = 0;
    while (!shared_.known[back]) ++back;
    Part state = shared_.states[back][lane_];
#pragma unroll 1
    while (back-- > 0)
      state =
          Level::decode(Level::of_tile(shared_.posted[back][lane_], uniforms_), state, uniforms_);
    return state;
  }

  const Problem& problem_;
  const Link& link_;
  const Uniforms& uniforms_;
  Shared& shared_ = block_shared<Shared>();
  const int warp_ = warp_index();
  const int lane_ = lane_index();
};

}  // namespace scanjit::kernel
