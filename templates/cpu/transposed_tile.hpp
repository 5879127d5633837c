// A thread's copy of one tile, turned so that the same row of every chunk lies side by side.
// Dense columns are transposed straight from and to memory, and the rest through a buffer.
#pragma once

#include "templates/common/columns.hpp"
#include "templates/cpu/bits.hpp"
#include "templates/cpu/heads.hpp"
#include "templates/cpu/lookahead.hpp"
#include "templates/cpu/transpose.hpp"

namespace scanjit::kernel {

template <class... C>
constexpr int row_bytes(List<C...> /*columns*/) {
  return ((C::kPerRow ? sizeof(typename C::Stored) : 0) + ... + 0);
}

template <class Op, int kChunkRows>
class TransposedTile {
 public:
  static constexpr int kRows = kChunks * kChunkRows;

  /// A tile of a column is as many streams as its values have bytes.
  static constexpr int kStreams =
      row_bytes(typename Op::Inputs{}) + (Op::kKeeps ? 0 : row_bytes(typename Op::Outputs{}));
  using Ahead = Lookahead<kStreams, kRows>;

  Heads<kChunkRows> heads;
  Table<typename Op::Row, typename Op::RowFields> rows[kChunkRows];
  Table<typename Op::Output, typename Op::OutputFields> outputs[kChunkRows];

  void load(const Run<Op>& run, const Span& span) {
    Op::Inputs::each([&](auto column) { read(run, column, span); });
  }

  /// Writes the outputs, except that with `keep` it leaves those of rows to `store_kept`.
  void store(const Run<Op>& run, const Span& span) {
    Op::Outputs::each([&]<class C>(C column) {
      if constexpr (C::kPer == Per::Row && !Op::kKeeps) write(run, column, span);
      if constexpr (C::kPer == Per::Chunk) write_snapshots(run, column, span);
    });
    if constexpr (Op::kSegmentOutputs) {
      const Problem problem = run.problem;
      const Columns<Op> columns = run.columns;
      typename Op::Cursor cursor(problem, 0);
      span.for_segments(problem.segments, [&](int64_t segment, int64_t first, int64_t end) {
        if (first == end || end > span.end) return;
        const auto last = uint32_t(end - 1 - span.begin);
        cursor.enter(segment);
        columns.store(cursor.of_segment(), outputs[last % kChunkRows].get(last / kChunkRows),
                      /*has_row=*/false);
      });
    }
  }

  /// Finds how many rows are kept before each, and gives the count of all.
  int rank(int size) {
    auto* kept = reinterpret_cast<bool*>(buffer_);
    Transposer<1, kChunkRows>::to_chunks(values_of<&Op::Output::kept>(outputs[0]),
                                         static_cast<void*>(kept), sizeof outputs[0]);
    int count = 0;
    for (int at = 0; at < size; count += kept[at++]) ranks_[at] = count;
    return ranks_[size] = count;
  }
  [[nodiscard]] int kept_before(int at) const { return ranks_[at]; }

  /// After `rank`, writes the kept rows from row `first` of the outputs on.
  void store_kept(const Run<Op>& run, int size, int64_t first) {
    Op::Outputs::each([&]<class C>(C column) {
      if constexpr (C::kPerRow) write_kept(run, column, size, first);
    });
  }

  /// For those columns whose rows in `span` lie together. The others fetch what is at hand.
  Ahead look_ahead(const Run<Op>& run, const Span& span, bool writes = true) {
    if (span.begin >= span.end || Op::Cursor::kMoves) return {};
    uint64_t* stream = streams_;
    const auto add = [&]<class C>(C column, bool used) {
      if constexpr (C::kPerRow) {
        const bool dense = used && C::kPer == Per::Row && !C::kBits && run.columns.wanted(column) &&
                           is_flat(run, column) &&
                           run.columns.views[C::kIndex].stride == Columns<Op>::kDense;
        const int64_t lowest = Op::kMirrored ? span.begin + kRows - 1 : span.begin;
        const auto first = dense ? uint64_t(run.columns.address(column, lowest)) : uint64_t(rows);
        for (uint64_t part = 0; part < sizeof(typename C::Stored); ++part)
          *stream++ = first + part * kRows;
      }
    };
    Op::Inputs::each([&](auto column) { add(column, true); });
    if constexpr (!Op::kKeeps) Op::Outputs::each([&](auto column) { add(column, writes); });
    return Ahead(streams_);
  }

 private:
  // Whether a row's number in scan order is its place in the column.
  template <class C>
  static bool is_flat(const Run<Op>& run, C column) {
    return C::kPerRow && !Op::Cursor::kMoves &&
           run.columns.joins_lines(column, run.problem.placement.lines);
  }

  // Whether the tile's rows lie side by side there, as the operator has them.
  template <class T, class C>
  static bool is_whole(const Run<Op>& run, C column, const Span& span) {
    return __is_same(typename C::Stored, T) && is_flat(run, column) && span.begin >= C::kLag &&
           run.columns.views[C::kIndex].stride == 1 && span.size() == kRows;
  }

  // Calls `visit` with each row of the tile and the address of its element of a column.
  template <bool kWrites, class C>
  static void for_elements(const Run<Op>& run, C column, const Span span, auto visit) {
    const Columns<Op> columns = run.columns;
    if (!Op::kMapped || is_flat(run, column)) {
      int at = 0;
      for (; at < span.size() && span.begin + at < C::kLag; ++at)
        visit(at, columns.address(column, C::kLag));
      auto* first = columns.address(column, span.begin);
      const auto from = [&](auto stride) {
#pragma clang loop vectorize(enable) interleave(disable)
        for (; at < span.size(); ++at) visit(at, first + at * stride());
      };
      const int64_t stride = columns.views[C::kIndex].stride;
      if (Op::kMirrored && stride == -1) return from([] { return -1; });
      return from([=] { return stride; });
    }
    const Problem problem = run.problem;
    typename Op::Cursor cursor(problem, 0);
    span.for_segments(problem.segments, [&](int64_t segment, int64_t first, int64_t end) {
      cursor.enter(segment);
      for (int64_t row = greater(first, span.begin); row < lesser(end, span.end); ++row) {
        if constexpr (kWrites) {
          visit(row - span.begin, columns.target(column, cursor.at(row)));
        } else {
          visit(row - span.begin, columns.source(column, cursor.at(row)));
        }
      }
    });
  }

  template <class C>
  [[gnu::noinline]] void read(const Run<Op>& run, C column, const Span& span) {
    auto* lanes = values_of(rows[0], column);
    using T = __remove_pointer(decltype(lanes));
    const void* chunks = buffer_;
    if (is_whole<T>(run, column, span)) {
      chunks = run.columns.address(column, span.begin);
    } else if (is_whole<Bit>(run, column, span)) {
      unpack_bits(reinterpret_cast<const Bit*>(run.columns.address(column, span.begin)), kRows,
                  reinterpret_cast<uint8_t*>(buffer_));
    } else {
      T* values = reinterpret_cast<T*>(buffer_);
      for_elements<false>(run, column, span,
                          [=](int64_t at, const auto* element) { values[at] = value_at(element); });
      __builtin_memset(values + span.size(), 0, (kRows - span.size()) * sizeof(T));
    }
    Transposer<sizeof(T), kChunkRows>::to_lanes(chunks, lanes, sizeof rows[0]);
  }

  // Gives the column's values in scan order, in `to` or else in the buffer.
  template <class C>
  auto* untranspose(C column, void* to = nullptr) {
    auto* lanes = values_of(outputs[0], column);
    if (to == nullptr) to = buffer_;
    Transposer<sizeof *lanes, kChunkRows>::to_chunks(lanes, to, sizeof outputs[0]);
    return static_cast<decltype(lanes)>(to);
  }

  template <class C>
  [[gnu::noinline]] void write(const Run<Op>& run, C column, const Span& span) {
    using Stored = typename C::Stored;
    if (!run.columns.wanted(column)) return;
    const bool whole = sizeof(Stored) == sizeof *values_of(outputs[0], column) &&
                       is_whole<Stored>(run, column, span);
    const auto* values =
        untranspose(column, whole ? run.columns.address(column, span.begin) : nullptr);
    if (whole) return;
    for_elements<true>(run, column, span,
                       [=](int64_t at, Stored* element) { *element = Stored(values[at]); });
  }

  template <class C>
  [[gnu::noinline]] void write_snapshots(const Run<Op>& run, C column, const Span& span) {
    if (!run.columns.wanted(column)) return;
    typename Op::Cursor cursor(run.problem, 0);
    span.for_segments(run.problem.segments, [&](int64_t segment, int64_t first, int64_t end) {
      cursor.enter(segment);
      end = lesser(end, span.end);
      int64_t row = greater(first, span.begin);
      while (row < end && !run.columns.is_snapshot(cursor.at(row))) ++row;
      for (; row < end; row += Op::kSnapshotRows) {
        const auto at = uint32_t(row - span.begin);
        run.columns.put(column, cursor.at(row),
                        column.get(outputs[at % kChunkRows].get(at / kChunkRows)));
      }
    });
  }

  template <class C>
  [[gnu::noinline]] void write_kept(const Run<Op>& run, C column, int size, int64_t first) {
    if (!run.columns.wanted(column)) return;
    auto* values = untranspose(column);
    // A row that is not kept is overwritten by the next one that is.
    for (int at = 0; at < size; ++at) values[ranks_[at]] = values[at];
    auto* kept = run.columns.address(column, first);
    const int64_t stride = run.columns.views[C::kIndex].stride;
    for (int at = 0, count = ranks_[size]; at < count; ++at)
      kept[at * stride] = typename C::Stored(values[at]);
  }

  alignas(kLineBytes) char buffer_[kRows * sizeof(uint64_t)];
  int ranks_[Op::kKeeps ? kRows + 1 : 1];
  uint64_t streams_[kStreams + 1];
};

}  // namespace scanjit::kernel
