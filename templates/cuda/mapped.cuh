// A warp's walk over rows that are not packed in memory.
#pragma once

#include "templates/cuda/warp.cuh"
#include "templates/placement/cursor.hpp"

namespace scanjit::kernel {

/// What a walk moves, and so which part of each `Place` it needs.
enum class Moved { Inputs, Outputs, SegmentInputs, SegmentOutputs };

/// One lane's segment, as another lane needs it.
template <class Cursor, Moved kMoved>
StridedRows rows_of_lane(const StridedRows& own, int lane) {
  StridedRows rows{0, 0, own.step, 0, -1};
  if (kMoved == Moved::Outputs && !Cursor::Kind::kIndexed) {
    rows.output = shuffle(own.output, lane);
  } else {
    rows.input = shuffle(own.input, lane);
  }
  if (kMoved == Moved::Outputs && Cursor::kMoves && Cursor::kAxes > 0)
    rows.line_begin = shuffle(own.line_begin, lane);
  if (kMoved == Moved::SegmentInputs) rows.segment = shuffle(own.segment, lane);
#pragma unroll
  for (int axis = 0; axis < Cursor::kAxes; ++axis)
    rows.line.at[axis] = shuffle(own.line.at[axis], lane);
  return rows;
}

/// Visits rows `begin` up to `end` of the tile at `base`, the first of which is in `segment`. Each
/// lane looks one segment up, so that those reads overlap. The warp then takes long ones in turn,
/// and short ones 32 rows at a time, whichever segments those are in.
template <class Cursor, Moved kMoved, int kUnrolled, class Visit>
void for_each_mapped_row(const Problem& problem, int64_t segment, int64_t base, int begin, int end,
                         Visit visit) {
  constexpr int kLong = 160;
  const int lane = lane_index();
  const int64_t segments = problem.live_segments();
  const auto clip = [&](int64_t row) {
    return int(lesser<int64_t>(greater<int64_t>(row - base, begin), end));
  };
  const auto visit_in = [&](const StridedRows& rows, int row) {
    visit(row, Cursor::Kind::resolve(problem.placement, rows.at(base + row)));
  };

  Cursor cursor(problem, 0);
#pragma unroll 1
  for (int first = begin, last = begin; first < end; first = last, segment += kLanes) {
    cursor.enter(lesser(segment + lane, segments - 1));
    const bool exists = segment + lane < segments;
    const int from = exists ? clip(cursor.begin()) : end;
    const int to = exists ? clip(cursor.strided().end) : end;
    last = shuffle(to, kLanes - 1);
    uint32_t owners = ballot(from < to);
    if constexpr (kMoved == Moved::SegmentOutputs) {
      if (from < to) visit(to - 1, cursor.at(base + to - 1));
    } else if (last - first >= kLong * int(op::popcount(owners))) {
#pragma unroll 1
      for (; owners != 0; owners &= owners - 1) {
        const int owner = lowest_lane(owners);
        const StridedRows rows = rows_of_lane<Cursor, kMoved>(cursor.strided(), owner);
        const int stop = shuffle(to, owner);
#pragma unroll kUnrolled
        for (int row = shuffle(from, owner) + lane; row < stop; row += kLanes) visit_in(rows, row);
      }
    } else {
      const StridedRows listed =
          rows_of_lane<Cursor, kMoved>(cursor.strided(), nth_lane(owners, lane));
      int passed = -1;
#pragma unroll kUnrolled
      for (int word = first; word < last; word += kLanes) {
        const auto head = uint32_t(from - word);
        const uint32_t heads = unite(from < to && head < kLanes ? 1U << head : 0);
        const int rank = passed + int(op::popcount(heads << (kLanes - 1 - lane)));
        const StridedRows rows = rows_of_lane<Cursor, kMoved>(listed, rank);
        passed += int(op::popcount(heads));
        if (word + lane < last) visit_in(rows, word + lane);
      }
    }
  }
}

}  // namespace scanjit::kernel
