// Summaries of runs of rows, and their scan across the lanes of a warp.
#pragma once

#include "templates/common/ops.hpp"
#include "templates/cuda/intrinsics.cuh"

namespace scanjit::kernel {

inline constexpr int kLanes = 32;

inline int lane_index() { return thread_index() % kLanes; }
/// The shuffle tells the compiler that branches on this never split a warp.
inline int warp_index() { return int(shuffle_word(thread_index() / kLanes, 0)); }
/// The highest lane in a mask, or -1.
inline int highest_lane(uint32_t lanes) { return kLanes - 1 - int(op::countl_zero(lanes)); }
/// The lowest, or 32.
inline int lowest_lane(uint32_t lanes) { return int(op::countr_zero(lanes)); }
inline uint32_t lanes_below(int lane) { return (1U << lane) - 1; }

/// The lane of a mask's `n`th bit, from 0. If it has no more, that is some lane.
inline int nth_lane(uint32_t lanes, int n) {
  int lane = 0;
#pragma unroll
  for (int half = kLanes / 2; half > 0; half /= 2)
    lane += int(op::popcount(lanes & lanes_below(lane + half))) <= n ? half : 0;
  return lane;
}

template <int kCount>
struct Words {
  uint32_t at[kCount];
};

template <class T>
T shuffle(const T& value, int lane) {
  auto words = op::bit_cast<Words<(sizeof(T) + 3) / 4>>(value);
#pragma unroll
  for (uint32_t& word : words.at) word = shuffle_word(word, lane);
  return op::bit_cast<T>(words);
}

/// For a state between unrolled batches. NVRTC's time can double with each step in a chain that it
/// sees, such as one of remainders.
template <class T>
void cut_chain(T& value) {
  auto words = op::bit_cast<Words<(sizeof(T) + 3) / 4>>(value);
#pragma unroll
  for (uint32_t& word : words.at) forget_origin(word);
  value = op::bit_cast<T>(words);
}

/// One level's part of the states on both sides of a run of rows.
template <class Level>
struct Edges {
  typename Level::Part entering;
  typename Level::Part leaving;
};

/// What a run of rows does to one level's part of the state. With a segment head among the rows,
/// the state after them is known. Without one, a map gives it from the state before them.
template <class Level>
struct Summary {
  typename Level::Map map;
  typename Level::Part state;
  bool known;

  template <class Uniforms>
  [[nodiscard]] typename Level::Part after(const typename Level::Part& before,
                                           const Uniforms& uniforms) const {
    return known ? state : Level::decode(map, before, uniforms);
  }
};

/// Gives each of the first `count` lanes the summary of its own run and those of all lanes below.
/// Only the lanes from the nearest known one count, and the order of composition is fixed.
template <class Level, class Uniforms>
Summary<Level> scan_lanes(Summary<Level> summary, int count, const Uniforms& uniforms) {
  const int lane = lane_index();
  const int nearest = highest_lane(ballot(summary.known) & (lanes_below(lane) << 1 | 1));
  const int reach = lane < count ? lane - nearest : 0;
#pragma unroll 1
  for (int distance = 1; ballot(distance < reach) != 0; distance *= 2) {
    const auto earlier = shuffle(summary.map, lane - distance);
    if (distance < reach) summary.map = Level::compose(earlier, summary.map, uniforms);
  }
  const auto known_state = shuffle(summary.state, nearest);
  if (nearest >= 0) summary.state = summary.after(known_state, uniforms);
  summary.known = nearest >= 0;
  return summary;
}

}  // namespace scanjit::kernel
