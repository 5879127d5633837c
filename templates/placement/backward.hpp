// One thread's part of a backward pass. Both devices share this.
//
// A line's rows, in scan order, are cut into chunks of `Op::kSnapshotRows`. A **piece** is what a
// chunk has of one segment. A thread recomputes a chunk's states from its snapshot, which leaves a
// **trail** of them, and then takes its rows backwards.
#pragma once

#include "templates/common/columns.hpp"
#include "templates/common/row.hpp"

namespace scanjit::kernel {

/// Numbers the lines. If gradients are summed over bands, the innermost axis is padded to whole
/// ones, with numbers that stand for no line.
template <class Op>
class PaddedLines {
 public:
  explicit PaddedLines(const Problem& problem) : lines_(problem.placement.lines) {}

  [[nodiscard]] int64_t count() const {
    return Op::Backward::kSumsBands ? lines_.count / lines_.sizes[0] * width() : lines_.count;
  }
  [[nodiscard]] bool exists(int64_t number) const {
    return Op::Backward::kSumsBands ? number % width() < lines_.sizes[0] : number < lines_.count;
  }
  /// A number that stands for none gets the last line before it.
  Line operator[](int64_t number) const {
    if constexpr (Op::Backward::kSumsBands)
      number = number / width() * lines_.sizes[0] + lesser(number % width(), lines_.sizes[0] - 1);
    return lines_.numbered<Op::kAxes>(lesser(number, lines_.count - 1));
  }

 private:
  [[nodiscard]] int64_t width() const {
    return divide_up<int64_t>(lines_.sizes[0], kSummedLines) * kSummedLines;
  }

  const Lines& lines_;
};

/// Where a line keeps each piece's share of a gradient that is summed over a segment. A segment's
/// pieces lie together, in the caller's order of segments, and it has at least one.
template <class Op>
class Pieces {
 public:
  explicit Pieces(const Problem& problem) : problem_(problem) {}

  [[nodiscard]] int64_t room() const { return chunk_of(problem_.rows) + problem_.segments.count; }
  [[nodiscard]] int64_t used() const {
    return chunk_of(problem_.live_rows()) + problem_.live_segments();
  }
  [[nodiscard]] int64_t holding(int64_t row, int64_t segment) const {
    const int64_t piece = chunk_of(row) + segment;
    return Op::kMirrored ? used() - 1 - piece : piece;
  }
  /// Of the caller's segment of that number, which may be one that there is only room for.
  [[nodiscard]] int64_t first_of(int64_t number) const {
    const int64_t live = problem_.live_segments();
    if (number == problem_.segments.count) return room();
    if (number > live) return used() + number - live;
    const int64_t segment = Op::kMirrored ? live - number : number;
    return holding(problem_.segments.offset(segment), segment) + Op::kMirrored;
  }

 private:
  static int64_t chunk_of(int64_t row) { return uint64_t(row) / Op::kSnapshotRows; }

  const Problem& problem_;
};

/// A chunk's rows straight from the caller's columns, with a trail in the thread's own memory.
template <class Op>
struct DirectRows {
  static constexpr bool kStaged = false;

  typename Op::State& trail(int row) { return states[row]; }

  typename Op::State states[Op::kSnapshotRows];
};

/// It reads `kBatch` rows before it uses any. The offsets have been validated.
template <class Op, int kBatch>
class Retracer {
 public:
  using Backward = typename Op::Backward;
  using Adjoint = typename Backward::Adjoint;
  using Row = typename Op::Row;
  using State = typename Op::State;

  /// Unless its line `exists`, it stores nothing.
  SCANJIT_INLINE Retracer(const Run<Op>& run, const Line& line, bool exists)
      : run_(run), cursor_(run.problem, 0), line_(line), exists_(exists) {}

  SCANJIT_INLINE void enter(int64_t segment) {
    cursor_.enter(segment_ = segment);
    Place place = cursor_.of_segment();
    place.line = line_;
    constants_ = run_.columns.load(place, /*has_row=*/false);
  }

  /// Turns to the rows from `begin` up to `end`, which lie in one chunk and reach back to its start
  /// or to a head. Gives the state before them.
  SCANJIT_INLINE State take(int64_t begin, int64_t end) {
    base_ = begin & -int64_t{Op::kSnapshotRows};
    from_ = int(begin - base_);
    to_ = int(end - base_);
    State state{};
    if (from_ >= to_) return state;
    if (Backward::kReadsState && base_ > 0) {
      const int64_t index = base_ / Op::kSnapshotRows - !Op::kExclusive;
      Op::Snapshots::each(
          [&](auto column) { column.set(state, *run_.columns.address(column, index, line_)); });
    }
    find(from_);
    return state;
  }

  /// Lays the trail, from that state.
  template <class Rows>
  SCANJIT_INLINE void recall(Rows& rows, State state) {
    for (int at = from_; Backward::kReadsState && at < to_;) {
      find(at);
      const int head = head_row();
      const int end = lesser(last_row() + 1, to_);
      const auto over = [&]<int kCount>(Count<kCount>) {
        Row values[kCount];
#pragma unroll
        for (int i = 0; i < kCount; ++i) values[i] = read(rows, at + i);
#pragma unroll
        for (int i = 0; i < kCount; ++i) {
          rows.trail(at + i) = state;
          state = advance<Op>(state, values[i], i == 0 && at == head, run_.uniforms);
        }
        at += kCount;
      };
      in_batches([&] { return end - at; }, over);
    }
  }

  /// Calls `visit(row, state before it, its values, is_head, is_last)` for each row from the last,
  /// and `close()` after each piece.
  template <class Rows, class Visit, class Close>
  SCANJIT_INLINE void unwind(Rows& rows, Visit visit, Close close) {
    for (int end = to_; end > from_;) {
      find(end - 1);
      const int head = head_row();
      const int last = last_row();
      const int begin = greater(head, from_);
      const auto over = [&]<int kCount>(Count<kCount>) {
        Row values[kCount];
        State states[kCount]{};
#pragma unroll
        for (int i = 0; i < kCount; ++i) {
          values[i] = read(rows, end - 1 - i);
          if constexpr (Backward::kReadsState) states[i] = rows.trail(end - 1 - i);
        }
#pragma unroll
        for (int i = 0; i < kCount; ++i) {
          const int row = end - 1 - i;
          visit(row, states[i], values[i], i == kCount - 1 && row == head, i == 0 && row == last);
        }
        end -= kCount;
      };
      in_batches([&] { return end - begin; }, over);
      close();
    }
  }

  /// Takes `adjoint` back over the rows, and stores their gradients. All of a band's lines call
  /// `sum_band(target, value)` alike.
  template <class Rows, class SumBand>
  SCANJIT_INLINE void pull(Rows& rows, Adjoint& adjoint, SumBand sum_band) {
    typename Op::Output sums{};
    const auto visit = [&](int row, const State& state, const Row& values, bool head, bool last) {
      typename Op::Output gradients;
      Backward::pull(adjoint, gradients, adjoint, state, values, head, last, run_.uniforms);
      Op::Outputs::each([&]<class C>(C column) {
        const typename C::Stored value = column.get(gradients);
        if constexpr (C::kPer == Per::Segment) {
          column.set(sums, column.get(sums) + value);
        } else if constexpr (C::kPer == Per::Band) {
          Line band = line_;
          band.at[0] /= kSummedLines;
          sum_band(target(column, base_ + row, band), exists_ ? value : 0);
        } else if constexpr (C::kPer == Per::Lag) {
          if (exists_) *target(column, lagged(column, base_ + row, values), line_) = value;
        } else {
          write(column, rows, row, value);
        }
      });
      if (Backward::kInScanOrder && run_.problem.input_rows != nullptr && is_first_line())
        run_.problem.input_rows[base_ + row] = cursor_.at(base_ + row).input;
    };
    unwind(rows, visit, [&] {
      if (exists_)
        store_piece(run_, Pieces<Op>(run_.problem).holding(base_, segment_), line_, sums);
      sums = {};
    });
  }

  static void store_piece(const Run<Op>& run, int64_t piece, const Line& line,
                          const typename Op::Output& sums) {
    Op::Outputs::each([&]<class C>(C column) {
      if constexpr (!C::kPerRow) *run.columns.address(column, piece, line) = column.get(sums);
    });
  }

 private:
  template <int kCount>
  struct Count {};

  template <class Left, class Over>
  SCANJIT_INLINE static void in_batches(Left left, Over over) {
#pragma unroll 1
    while (kBatch > 1 && left() >= kBatch) over(Count<kBatch>{});
#pragma unroll 1
    while (left() > 0) over(Count<1>{});
  }

  SCANJIT_INLINE void find(int row) {
    const int64_t own = base_ + row;
    if (own >= cursor_.begin() && own < cursor_.strided().end) return;
    const Problem& problem = run_.problem;
    enter(problem.segments.holding(own, segment_ < 0 ? problem.segment_near(own) : segment_));
  }

  // The segment's ends among the chunk's rows, or just outside them.
  [[nodiscard]] int head_row() const { return int(greater<int64_t>(cursor_.begin() - base_, -1)); }
  [[nodiscard]] int last_row() const {
    return int(lesser<int64_t>(cursor_.strided().end - 1 - base_, Op::kSnapshotRows));
  }

  [[nodiscard]] bool is_first_line() const {
    bool is_first = exists_;
    for (int axis = 0; axis < Op::kAxes; ++axis) is_first &= line_.at[axis] == 0;
    return is_first;
  }

  template <class Rows>
  SCANJIT_INLINE Row read(Rows& rows, int row) const {
    Row values = constants_;
    Op::Inputs::each([&]<class C>(C column) {
      if constexpr (C::kPerRow) column.set(values, read(column, rows, row));
    });
    return values;
  }

  template <class C, class Rows>
  SCANJIT_INLINE typename C::Stored read(C column, Rows& rows, int row) const {
    if constexpr (Rows::kStaged) {
      return rows.at(column, row);
    } else {
      Place place = cursor_.at(base_ + row);
      place.line = line_;
      return value_at(run_.columns.source(column, place));
    }
  }

  template <class C, class Rows>
  SCANJIT_INLINE void write(C column, Rows& rows, int row, typename C::Stored value) const {
    if constexpr (Rows::kStaged) {
      rows.put(column, row, value);
    } else if (exists_) {
      *target(column, base_ + row, line_) = value;
    }
  }

  template <class C>
  [[nodiscard]] typename C::Stored* target(C column, int64_t row, const Line& line) const {
    return run_.columns.address(column, Backward::kInScanOrder ? row : cursor_.at(row).input, line);
  }

  // The rows that have none so far back have no gradient, and so clear those that no lag reads.
  template <class C>
  [[nodiscard]] int64_t lagged(C /*column*/, int64_t row, const Row& values) const {
    const int64_t length = cursor_.strided().end - cursor_.begin();
    const int64_t lag = Backward::lag(C::kIndex, values, run_.uniforms);
    row -= greater<int64_t>(lesser(lag, length), 0);
    return row < cursor_.begin() ? row + length : row;
  }

  const Run<Op>& run_;
  typename Op::Cursor cursor_;
  Line line_;
  bool exists_;
  int64_t segment_ = -1;
  Row constants_;  // The segment's own inputs.
  int64_t base_;   // The chunk's first row, from which these two count.
  int from_;
  int to_;
};

/// Writes what no row does: the pieces of empty segments, and zeros where sums read memory that is
/// spare. `for_each(count, visit)` shares indices among the threads.
template <class Op, class ForEach>
void close_backward(const Run<Op>& run, ForEach for_each) {
  const Problem& problem = run.problem;
  const Lines& lines = problem.placement.lines;
  const auto in_each_line = [&](int64_t begin, int64_t end, const Lines& those, auto visit) {
    for_each((end - begin) * those.count, [&](int64_t each) {
      visit(begin + each / those.count, those.numbered<Op::kAxes>(each % those.count));
    });
  };
  if constexpr (Op::kSegmentOutputs) {
    const Pieces<Op> pieces(problem);
    for_each(problem.segments.count + 1,
             [&](int64_t number) { problem.piece_offsets[number] = pieces.first_of(number); });
    in_each_line(0, problem.live_segments(), lines, [&](int64_t segment, const Line& line) {
      typename Op::Cursor cursor(problem, segment);
      cursor.enter(segment);
      const int64_t end = cursor.strided().end;
      typename Op::Output sums{};
      if (cursor.begin() == end) {
        Place place = cursor.of_segment();
        place.line = line;
        sums = Op::empty(run.columns.load(place, /*has_row=*/false), run.uniforms);
      } else if (end % Op::kSnapshotRows != 0) {
        return;
      }
      Retracer<Op, 1>::store_piece(run, pieces.holding(end, segment), line, sums);
    });
    in_each_line(pieces.used(), pieces.room(), lines, [&](int64_t piece, const Line& line) {
      Retracer<Op, 1>::store_piece(run, piece, line, {});
    });
  }
  if (!Op::Backward::kInScanOrder || problem.input_rows == nullptr) return;
  in_each_line(problem.live_rows(), problem.rows, lines, [&](int64_t row, const Line& line) {
    problem.input_rows[row] = 0;
    Op::Outputs::each([&]<class C>(C column) {
      if constexpr (C::kPerRow) *run.columns.address(column, row, line) = {};
    });
  });
}

}  // namespace scanjit::kernel
