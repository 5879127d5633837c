// The chunks of a warp's lanes in shared memory, with their trails. Each row has 32 slots.
#pragma once

#include "templates/cuda/bands/source.cuh"
#include "templates/placement/backward.hpp"

namespace scanjit::kernel {

/// One thread's rows: `size` of them, from row `base` of its line.
struct ChunkOfLine {
  Line line;
  int64_t base;
  int size;
  bool exists;
};

template <class Op, int kRowBytes>
class StagedRows {
 public:
  static constexpr bool kStaged = true;

  typename Op::State& trail(int row) { return trail_[row * kLanes]; }

 protected:
  static constexpr int kRows = Op::kSnapshotRows;
  static constexpr int kTrailBytes = Op::Backward::kReadsState ? sizeof(typename Op::State) : 0;

  char* const bytes_ = dynamic_shared() + warp_index() * kRows * kLanes * (kTrailBytes + kRowBytes);
  typename Op::State* const trail_ = reinterpret_cast<typename Op::State*>(bytes_) + lane_index();
  const Stage stage_{bytes_ + kRows * kLanes * kTrailBytes, kRows};
};

template <class C>
struct Target {
  typename C::Stored* first;
  int64_t stride;
};
template <class Outputs>
struct Targets;
template <class... C>
struct Targets<List<C...>> : Target<C>... {};

/// The lanes have the same rows of neighbouring lines, so gradients go straight to their places.
template <class Op, int kRowBytes>
class RowsAcross : public StagedRows<Op, kRowBytes> {
 public:
  void fetch(const Columns<Op>& columns, const ChunkOfLine& own) {
    Op::Inputs::each([&]<class C>(C column) {
      if constexpr (C::kPerRow) {
        const int64_t stride = columns.views[C::kIndex].stride;
        Source<C>& source = sources_;
        source.plan(columns.address(column, 0, own.line), stride, ballot(own.exists));
        source.template fetch<true>(this->stage_, 0, own.size, stride,
                                    [&](int row) { return (own.base + row) * stride; });
      }
    });
    exists_ = own.exists;
    Op::Outputs::each([&]<class C>(C column) {
      if constexpr (C::kPer == Per::Row) {
        Target<C>& target = targets_;
        target = {columns.address(column, own.base, own.line), columns.views[C::kIndex].stride};
        forget_origin(target.first);  // Or it would be multiplied out again for each row.
      }
    });
  }

  template <class C>
  typename C::Stored& at(C column, int row) {
    return this->stage_.at(column, row)[sources_.Source<C>::slot()];
  }

  template <class C>
  void put(C /*column*/, int row, typename C::Stored value) {
    const Target<C>& target = targets_;
    if (exists_) target.first[row * target.stride] = value;
  }

  void store(const Columns<Op>& /*columns*/, const ChunkOfLine& /*own*/) {}

 private:
  Sources<typename Op::Inputs> sources_;
  Targets<typename Op::Outputs> targets_;
  bool exists_;
};

/// Each lane has the chunk before that of the lane below it, so the warp moves one chunk at a time.
/// A gradient takes the place of an input.
template <class Op, int kRowBytes>
class RowsAlong : public StagedRows<Op, kRowBytes> {
 public:
  void fetch(const Columns<Op>& columns, const ChunkOfLine& own) {
    Op::Inputs::each([&]<class C>(C column) {
      if constexpr (C::kPerRow)
        move(columns, column, own, [](auto* staged, auto* stored) { copy_async(staged, stored); });
    });
  }

  template <class C>
  typename C::Stored& at(C column, int row) {
    return slot(column, row, lane_index());
  }

  template <class C>
  void put(C column, int row, typename C::Stored value) {
    at(column, row) = value;
  }

  void store(const Columns<Op>& columns, const ChunkOfLine& own) {
    sync_warp();
    Op::Outputs::each([&]<class C>(C column) {
      if constexpr (C::kPer == Per::Row)
        move(columns, column, own, [](auto* staged, auto* stored) { *stored = *staged; });
    });
  }

 private:
  static constexpr int kRows = Op::kSnapshotRows;
  static constexpr int kAtOnce = kLanes / kRows;

  // Neither a row of all the chunks, nor all the rows of one, has two values on one bank.
  template <class C>
  typename C::Stored& slot(C column, int row, int lane) {
    return this->stage_.at(column, row)[lane ^ row * kAtOnce];
  }

  template <class C, class Move>
  void move(const Columns<Op>& columns, C column, const ChunkOfLine& own, Move move) {
    const int row = lane_index() % kRows;
    const int first = lane_index() / kRows;
    const int64_t stride = columns.views[C::kIndex].stride;
    auto* const start = columns.address(column, own.base, own.line);
    auto* stored = shuffle(start, first) + row * stride;
    const bool follows = start == shuffle(start, 0) - lane_index() * kRows * stride;
    if (ballot(!follows || own.size < kRows) == 0) {
#pragma unroll 16
      for (int i = 0; i < kRows; ++i, stored -= kLanes * stride) {
        if constexpr (!C::kBits) forget_origin(stored);
        move(&slot(column, row, first + i * kAtOnce), stored);
      }
      return;
    }
#pragma unroll 4
    for (int lane = first; lane < kLanes; lane += kAtOnce) {
      stored = shuffle(start, lane) + row * stride;
      if (row < shuffle(own.size, lane)) move(&slot(column, row, lane), stored);
    }
  }
};

}  // namespace scanjit::kernel
