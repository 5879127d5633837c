// Where the windows of a thread's chunk start, among the rows that its block has staged.
#pragma once

#include "templates/cuda/window/staged.cuh"

namespace scanjit::kernel {

/// A chunk's place. Rows are numbered from the first staged start, and those that lie far from that
/// count as a little outside the staged ones.
struct ChunkPlace {
  int first;
  int begin;  ///< Of the segment of its first row, or 0.
  int size;   ///< The rows that it has of that segment, if that has any before the chunk.
};

/// The chunk's first `count` rows start before it, among the staged rows. Those after them get
/// the start of the last.
template <class Shape>
struct StartsByRows {
  /// The window of the chunk's first row would start at `full`, if its segment reached that far.
  StartsByRows(const ChunkPlace& chunk, int full, int rows_before)
      : full(full), least(chunk.begin) {
    const int early = lesser(rows_before, chunk.size);
    count = least < Shape::kStagedRows ? greater(lesser(early, Shape::kStagedRows - full), 0) : 0;
    falls_short = count < early;
    latest = greater(full + count - 1, least);
  }

  int operator[](int at) const { return lesser(greater(full + at, least), latest); }

  int count;
  bool falls_short;  ///< Whether the next row starts after the staged rows, and before the chunk.
  int full;
  int least;
  int latest;
};

/// The same for windows that are measured. Even rows that are out of order get staged starts.
template <class Shape>
struct StartsByMeasure {
  /// `before` is the row before the chunk.
  template <class Op, class Rows>
  StartsByMeasure(const Run<Op>& run, const ChunkPlace& chunk, const typename Op::Row& before,
                  const Rows& own, const Rows& staged) {
    const int last = greater(lesser(chunk.first, Shape::kStagedRows) - 1, 0);
    const auto last_row = staged[last];
    const int size = chunk.begin <= last ? chunk.size : 0;
    int start = lesser(chunk.begin, last);
#pragma unroll
    for (int at = 0; at < Shape::kChunkRows; ++at) {
      const auto has = reach_of(run, own.get(at));
      const bool is_staged = (at < size) & (count == at) & has(last_row);
      int found = start;
      const auto halve = [&](int step) {
        if (!has(staged[lesser(found + step - 1, last)])) found += step;
      };
      const auto search = [&](int among) {
#pragma unroll
        for (int step = among / 2; step > 0; step /= 2) halve(step);
      };
      // A start is seldom far from the one before it.
      constexpr int kNear = 16;
      search(at == 0 ? Shape::kStagedRows : kNear);
      if (at > 0 && is_staged && found == start + kNear - 1) {
#pragma unroll 1
        for (int step = Shape::kStagedRows / 2; step > 0; step /= 2) halve(step);
      }
      starts[at] = start = is_staged ? lesser(found, last) : start;
      count += is_staged;
    }
    falls_short = count < chunk.size && reaches(run, own.get(count), before);
  }

  int operator[](int at) const { return starts[at]; }

  int count = 0;
  bool falls_short;
  int starts[Shape::kChunkRows];
};

}  // namespace scanjit::kernel
