// The map of the whole chunks between a window's start and its own chunk.
//
//   | leaf of the start | leaves of starts | gap, from the tree | leaves of the tile | own leaf |
//      j |<- suffix  ->|<-             two entries of a table                    ->|<- prefix ->| i
#pragma once

#include "templates/cuda/window/staged.cuh"

namespace scanjit::kernel {

/// These two go member by member, which leaves a record's padding out of it.
template <class Record, auto... kMembers>
Record shuffle(Fields<kMembers...> /*all*/, Record record, int lane) {
  ((record.*kMembers = shuffle(record.*kMembers, lane)), ...);
  return record;
}

template <class Record, auto... kMembers>
Record choose(Fields<kMembers...> /*all*/, bool first, const Record& a, Record b) {
  ((b.*kMembers = op::select(first, a.*kMembers, b.*kMembers)), ...);
  return b;
}

/// Each lane gets the map from its chunk to the end of its leaf.
template <class Op, class Shape, class Map>
Map suffix_in_leaf(Map map, const typename Op::Uniforms& uniforms) {
  constexpr int kLeafChunks = Shape::kLeafChunks;
#pragma unroll(Shape::kUnrolls ? 4 : 1)
  for (int distance = 1; distance < kLeafChunks; distance *= 2) {
    const Map later = shuffle(typename Op::Window::MapFields{}, map, lane_index() + distance);
    if (lane_index() % kLeafChunks + distance < kLeafChunks)
      map = Op::Window::compose(map, later, uniforms);
  }
  return map;
}

/// It lives in shared memory. Chunks and leaves are numbered from the first of the staged starts.
/// The rows between those and the tile, if there are any, count as one leaf.
template <class Op, class Shape>
class Middles {
 public:
  using Window = typename Op::Window;
  using Map = typename Window::Map;
  using All = typename Window::MapFields;
  using Uniforms = typename Op::Uniforms;

  /// Of the chunks from `from` up to a thread's own. There is no map while `from` is that one.
  struct Middle {
    Map map;
    int from;
    int own;

    [[nodiscard]] bool is_empty() const { return from == own; }
    void prepend(const Map& earlier, int its_first, const Uniforms& uniforms) {
      map = choose(All{}, is_empty(), earlier, Window::compose(earlier, map, uniforms));
      from = its_first;
    }
  };

  void add_gap(const Map& map) { table_.set(kWindowLeaves, map); }

  /// Every thread calls this, with the map of its chunk of starts.
  void add_starts(const Map& map, const Uniforms& uniforms) {
    const int chunk = thread_index();
    chunks_.set(chunk, map);
    const Map suffix = suffix_in_leaf<Op, Shape>(map, uniforms);
    suffixes_.set(chunk, suffix);
    if (chunk % kLeafChunks == 0) table_.set(chunk / kLeafChunks, suffix);
  }

  /// And this, with the number and the map of its own chunk. Gives the part of its leaf before
  /// that.
  Middle add_own(int chunk, Map map, const Uniforms& uniforms) {
    const int before = lane_index() % kLeafChunks;
#pragma unroll(Shape::kUnrolls ? 4 : 1)
    for (int distance = 1; distance < kLeafChunks; distance *= 2) {
      const Map earlier = shuffle(All{}, map, lane_index() - distance);
      if (before >= distance) map = Window::compose(earlier, map, uniforms);
    }
    if (before == kLeafChunks - 1 && chunk >= Shape::kThreads && chunk < kLanes * kLeafChunks)
      table_.set(uint32_t(chunk) / kLeafChunks, map);
    return {shuffle(All{}, map, lane_index() - 1), chunk - before, chunk};
  }

  /// One warp calls this after a barrier. On each level, a leaf gets the map between it and the
  /// centre of its group of 2, 4 and so on, which makes a disjoint sparse table.
  void join_leaves(int leaves, const Uniforms& uniforms) {
    const int lane = lane_index();
    Map prefix = table_.get(lane < leaves ? lane : 0);
    Map suffix = prefix;
    Map inner = prefix;
#pragma unroll(Shape::kUnrolls ? 4 : 1)
    for (int level = 1; level < kLevels; ++level) {
      const int half = 1 << (level - 1);
      const bool is_upper = (lane & half) != 0;
      const Map other =
          shuffle(All{}, inner, is_upper ? lane & -(2 * half) : lane | (2 * half - 1));
      const Map both = Window::compose(choose(All{}, is_upper, other, inner),
                                       choose(All{}, is_upper, inner, other), uniforms);
      prefix = choose(All{}, is_upper, both, prefix);
      suffix = choose(All{}, is_upper, suffix, both);
      inner = choose(All{}, (lane & 2 * half) != 0, prefix, suffix);
      table_.set(level * kLanes + lane, inner);
    }
  }

  /// After another barrier, takes what `add_own` gave back to a chunk after one of the starts.
  void reach(Middle& middle, int from, const Uniforms& uniforms) const {
    const int first = int(uint32_t(from - 1) / kLeafChunks) + 1;
    const int last = int(uint32_t(middle.own) / kLeafChunks) - 1;
    if (first > last + 1) {
      middle.from = middle.own;
      return extend(middle, from, uniforms);
    }
    if (first <= last) {
      const int level = highest_lane((first ^ last) | 1);
      middle.prepend(table_.get(level * kLanes + last), first * kLeafChunks, uniforms);
      if (first < last)
        middle.map = Window::compose(table_.get(level * kLanes + first), middle.map, uniforms);
    }
    if (from < middle.from) middle.prepend(suffixes_.get(from), from, uniforms);
  }

  /// And from there further back.
  void extend(Middle& middle, int from, const Uniforms& uniforms) const {
#pragma unroll 1
    while (from < middle.from)
      middle.prepend(chunks_.get(middle.from - 1), middle.from - 1, uniforms);
  }

 private:
  static constexpr int kLeafChunks = Shape::kLeafChunks;
  static constexpr int kLevels = 5;
  static_assert(2 * kWindowLeaves == kLanes && 1 << kLevels == kLanes);

  Table<Map, All, Shape::kThreads> chunks_;
  Table<Map, All, Shape::kThreads> suffixes_;
  Table<Map, All, kLevels * kLanes> table_;
};

}  // namespace scanjit::kernel
