// A warp's walk over rows that are not packed in memory, segment by segment.
#pragma once

#include "templates/cuda/warp.cuh"
#include "templates/placement/cursor.hpp"

namespace scanjit::kernel {

/// Visits rows `begin` up to `end` of the tile at `base`, the first of which is in `segment`. Each
/// lane looks one segment up, so that those reads overlap; the warp then moves each in turn.
template <class Cursor, bool kLastOnly, class Visit>
void for_each_mapped_row(const Problem& problem, int64_t segment, int64_t base, int begin, int end,
                         Visit visit) {
  // Up to this many rows, a lane is quicker alone with its segment.
  constexpr int kShort = 12;
  const int lane = lane_index();
  const auto clip = [&](int64_t row) {
    return int(lesser<int64_t>(greater<int64_t>(row - base, begin), end));
  };

#pragma unroll 1
  for (bool more = true; more; segment += kLanes) {
    Cursor cursor(problem, 0);
    cursor.enter(lesser(segment + lane, problem.segments.count - 1));
    const bool exists = segment + lane < problem.segments.count;
    const int from = exists ? clip(cursor.begin()) : end;
    const int to = exists ? clip(cursor.strided().end) : end;
    more = ballot(to == end) == 0;

    const bool alone = kLastOnly || to - from <= kShort;
#pragma unroll 1
    for (int row = kLastOnly ? greater(from, to - 1) : from; alone && row < to; ++row)
      visit(row, cursor.at(base + row));
    if constexpr (!kLastOnly) {
#pragma unroll 1
      for (uint32_t waiting = ballot(!alone); waiting != 0; waiting &= waiting - 1) {
        const int owner = lowest_lane(waiting);
        const StridedRows strided{shuffle(cursor.strided().input, owner),
                                  shuffle(cursor.strided().output, owner), cursor.strided().step,
                                  segment + owner, -1};
        const int last = shuffle(to, owner);
        int row = shuffle(from, owner) + lane;
        if constexpr (Cursor::Kind::kIndexed) {
#pragma unroll 1
          for (; row < last; row += kLanes)
            visit(row, Cursor::Kind::resolve(problem.placement, strided.at(base + row)));
        } else {
#pragma unroll 2
          for (Place place = strided.at(base + row); row < last; row += kLanes) {
            visit(row, place);
            place.input += kLanes * strided.step;
            place.output += kLanes * strided.step;
          }
        }
      }
    }
  }
}

}  // namespace scanjit::kernel
