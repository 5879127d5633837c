// From each thread's summary of its chunk to the states that enter and leave that chunk.
#pragma once

#include "templates/cuda/look_back.cuh"

namespace scanjit::kernel {

/// Every thread of a tile of `kWarps` warps calls this. One warp passes the whole tile's posting to
/// `exchange`, which gives the tile's edges. The state that leaves one chunk is, bit for bit, the
/// one that enters the next.
template <class Level, int kWarps, class Uniforms, class Exchange>
  requires PostedLevel<Level, Uniforms>
Edges<Level> carry(const Summary<Level>& own, const Uniforms& uniforms, Exchange exchange) {
  const auto edges_of_tile = [&](const Summary<Level>& inclusive, int last_lane) {
    return exchange(Posting<Level>{shuffle(Level::varying(inclusive.map), last_lane),
                                   shuffle(inclusive.state, last_lane),
                                   shuffle(inclusive.known, last_lane)});
  };
  const int lane = lane_index();
  const Summary<Level> in_warp = scan_lanes(own, kLanes, uniforms);

  Edges<Level> of_warp;
  if constexpr (kWarps == 1) {
    of_warp = edges_of_tile(in_warp, kLanes - 1);
  } else {
    struct Shared {
      Summary<Level> warps[kWarps];
      typename Level::Part edges[kWarps + 1];
    };
    auto& [warps, edges] = block_shared<Shared>();
    const int warp = warp_index();
    if (lane == kLanes - 1) warps[warp] = in_warp;
    sync_block();
    if (warp == 0) {
      const Summary<Level> in_tile = scan_lanes(warps[lane % kWarps], kWarps, uniforms);
      // It waits in shared memory, since the look-back needs the registers.
      sync_warp();
      if (lane < kWarps) warps[lane] = in_tile;
      const auto [entering, leaving] = edges_of_tile(in_tile, kWarps - 1);
      if (lane < kWarps - 1) edges[lane + 1] = warps[lane].after(entering, uniforms);
      if (lane == 0) edges[0] = entering, edges[kWarps] = leaving;
    }
    sync_block();
    of_warp = {edges[warp], edges[warp + 1]};
  }

  const auto leaving =
      lane == kLanes - 1 ? of_warp.leaving : in_warp.after(of_warp.entering, uniforms);
  const auto previous = shuffle(leaving, lane - 1);
  return {lane == 0 ? of_warp.entering : previous, leaving};
}

/// The same, from the state that the tiles before it post. `opens` says whether the thread's first
/// row is a head.
template <class Level, int kWarps, class Uniforms>
Edges<Level> carry(const Summary<Level>& own, bool opens, const Problem& problem, int64_t tile,
                   const Uniforms& uniforms) {
  return carry<Level, kWarps>(own, uniforms, [&](const Posting<Level>& whole) {
    return LookBack<Level, Uniforms>(problem, tile, uniforms).exchange(whole, shuffle(opens, 0));
  });
}

}  // namespace scanjit::kernel
