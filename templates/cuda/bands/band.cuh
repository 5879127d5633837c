// One segment of 32 neighbouring lines of an array, with a line to each lane of a warp. Rows are
// staged as they lie in memory, so nothing is transposed, and outputs go straight to their places.
#pragma once

#include "templates/common/columns.hpp"
#include "templates/cuda/bands/source.cuh"

namespace scanjit::kernel {

inline int64_t band_count(const Problem& problem) {
  return divide_up<int64_t>(problem.placement.lines.count, kLanes);
}

/// Every lane of the warp has one. Rows count from the segment's first.
template <class Op>
class Band {
 public:
  Band(const Run<Op>& run, int64_t number, int64_t segment)
      : run_(run), cursor_(run.problem, segment), number_(number) {
    const Lines& lines = run.problem.placement.lines;
    const int64_t line = number * kLanes + lane_index();
    exists_ = line < lines.count;
    line_ = lines.numbered<Op::kAxes>(lesser(line, lines.count - 1));
    cursor_.enter(segment);
    constants_ = run.columns.load(of_segment(), /*has_row=*/false);
    Op::Inputs::each([&]<class C>(C column) {
      if constexpr (C::kPerRow) {
        sources_.Source<C>::plan(run.columns.address(column, C::kLag, line_),
                                 run.columns.views[C::kIndex].stride, ballot(exists_));
      }
    });
    int index = 0;
    Op::Outputs::each([&]<class C>(C column) {
      if (C::kPerRow && kIsIndexed) return void(targets_[index++] = nullptr);
      targets_[index] = run.columns.target(column, C::kPerRow ? place(0) : of_segment());
      forget_origin(targets_[index++]);
    });
  }

  /// Whether this lane has a line.
  [[nodiscard]] bool exists() const { return exists_; }
  [[nodiscard]] int64_t begin() const { return cursor_.begin(); }
  [[nodiscard]] int64_t rows() const { return cursor_.strided().end - begin(); }
  [[nodiscard]] Place of_segment() const { return in_line(cursor_.of_segment()); }

  /// A bit for each line in which a seam has failed. Null for a segment too short to have one.
  [[nodiscard]] uint32_t* failures() const {
    const Problem& problem = run_.problem;
    if (rows() * kLanes < problem.tile_rows) return nullptr;
    return problem.marks + begin() * kLanes / problem.tile_rows * band_count(problem) + number_;
  }

  /// Starts to fetch the stage's rows `from` up to `to`, where its row 0 is `first`.
  void fetch(const Stage& stage, int64_t first, int from, int to) const {
    Op::Inputs::each([&]<class C>(C column) {
      const auto offset = [&](int row) {
        const int64_t input = place(first + row).input - C::kLag;
        return (C::kLag > 0 ? greater<int64_t>(input, 0) : input) *
               run_.columns.views[C::kIndex].stride;
      };
      if constexpr (C::kPerRow) {
        sources_.Source<C>::template fetch<!kIsIndexed && C::kLag == 0>(stage, from, to,
                                                                        step_of(column), offset);
      }
    });
  }

  void clear(const Stage& stage, int from, int to) const {
    Op::Inputs::each([&]<class C>(C column) {
#pragma unroll 1
      for (int row = from; C::kPerRow && row < to; ++row) stage.at(column, row)[lane_index()] = {};
    });
  }

  template <int kCount>
  void read(const Stage& stage, int first, typename Op::Row (&values)[kCount]) const {
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      values[i] = constants_;
      Op::Inputs::each([&]<class C>(C column) {
        if constexpr (C::kPerRow)
          column.set(values[i], stage.at(column, first + i)[sources_.Source<C>::slot()]);
      });
      Op::Derived::each(
          [&](auto column) { column.set(values[i], stage.at(column, first + i)[lane_index()]); });
    }
  }

  /// For the rows from `first`, of which the segment has `left`. With none, it stores nothing.
  template <int kCount>
  void store(int64_t first, int left, const typename Op::Output (&values)[kCount]) const {
    int index = 0;
    Op::Outputs::each([&]<class C>(C column) {
      auto* target = static_cast<typename C::Stored*>(targets_[index++]);
      const int rows = run_.columns.wanted(column) ? left : 0;
      if constexpr (C::kPer == Per::Chunk) {
        // Of so many rows, at most one is stored.
        constexpr int kRows = lesser(Op::kSnapshotRows, kCount);
#pragma unroll
        for (int from = 0; from < kCount; from += kRows) {
          const int own = from + int(((Op::kExclusive ? 0 : -1) - begin() - first - from) &
                                     (Op::kSnapshotRows - 1));
          if (own < lesser(rows, lesser(from + kRows, kCount)))
            run_.columns.put(column, place(first + own), last_of(column, values, own + 1));
        }
      } else if constexpr (C::kPerRow && kIsIndexed) {
#pragma unroll
        for (int i = 0; i < kCount; ++i) {
          if (i < rows) run_.columns.put(column, place(first + i), column.get(values[i]));
        }
      } else if constexpr (C::kPerRow) {
        const int64_t step = step_of(column);
        target += first * step;
#pragma unroll
        for (int i = 0; i < kCount; ++i, target += step) {
          forget_origin(target);
          if (i < rows) *target = column.get(values[i]);
        }
      } else if (rows > 0 && rows <= kCount) {
        keep_branch();
        *target = last_of(column, values, rows);
      }
    });
  }

 private:
  static constexpr bool kIsIndexed = Op::Cursor::Kind::kIndexed;

  // A test for equality would become an index, and send every batch through local memory.
  template <class C, int kCount>
  static auto last_of(C column, const typename Op::Output (&values)[kCount], int rows) {
    auto last = column.get(values[0]);
#pragma unroll
    for (int i = 1; i < kCount; ++i) last = i < rows ? column.get(values[i]) : last;
    return last;
  }

  template <class C>
  [[nodiscard]] int64_t step_of(C /*column*/) const {
    return run_.columns.views[C::kIndex].stride * cursor_.strided().step;
  }

  [[nodiscard]] Place in_line(Place place) const {
    place.line = line_;
    return place;
  }
  [[nodiscard]] Place place(int64_t row) const { return in_line(cursor_.at(begin() + row)); }

  const Run<Op>& run_;
  typename Op::Cursor cursor_;
  int64_t number_;
  Line line_;
  bool exists_;
  typename Op::Row constants_;  // The segment's own inputs.
  Sources<typename Op::Inputs> sources_;
  void* targets_[greater(Op::Outputs::kSize, 1)];  // Where its first row is stored.
};

}  // namespace scanjit::kernel
